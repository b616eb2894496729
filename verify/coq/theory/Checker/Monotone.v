(* The rule Monotone: the sign of a derivative sends the target to an end of one variable's range. *)
From GdVerify Require Export Calculus.

(** * Functions of a real variable *)

Local Definition before (edge : option R) upper strict r :=
  match edge with Some e => above_zero strict (toward upper * (e - r)) | None => True end.

Lemma eventually_both {P Q} : eventually P -> eventually Q -> eventually (fun s => P s /\ Q s).
Proof. intros [u U] [v V]. exists (Rmax u v). intros s [? ?]%Rmax_Rlt. auto. Qed.
Lemma eventually_then (P Q : R -> Prop) : eventually P -> (forall s, P s -> Q s) -> eventually Q.
Proof. intros [u U] H. exists u. auto. Qed.
Lemma eventually_once {P} : eventually P -> exists s, P s.
Proof. intros [u U]. exists (u + 1). apply U. lra. Qed.

Lemma approach edge upper r : before edge upper true r -> eventually (fun s =>
  0 < toward upper * (position edge upper s - r) /\ before edge upper true (position edge upper s)).
Proof.
  destruct edge as [e|]; cbn; intros B; [|exists (toward upper * r); destruct upper; cbn; split; auto; lra].
  exists (/ (toward upper * (e - r))). intros s L. pose proof (Rinv_0_lt_compat _ B) as I.
  assert (0 < / s) by (apply Rinv_0_lt_compat; lra).
  apply Rinv_lt_contravar in L; [|apply Rmult_lt_0_compat; lra]. rewrite Rinv_inv in L. destruct upper; cbn in *; lra.
Qed.
Lemma approach_value h e upper eps : continuity_pt h e -> 0 < eps ->
  eventually (fun s => - eps < h (position (Some e) upper s) - h e < eps).
Proof.
  intros C E. destruct (C eps E) as (delta & ? & N).
  eapply eventually_then; [apply (approach (Some e) upper (e - toward upper * delta)); destruct upper; cbn; lra|].
  intros s. cbv beta. generalize (position (Some e) upper s). intros r B. apply and_comm, Rabs_def2, N.
  repeat split; [|apply Rabs_def1]; destruct upper; cbn in B; lra.
Qed.
Lemma falls_short_at h e upper strict : continuity_pt h e ->
  falls_short strict (fun s => h (position (Some e) upper s)) <-> ~ above_zero strict (h e).
Proof.
  intros C. pose proof (fun eps => approach_value h e upper eps C) as A.
  destruct strict; cbn [falls_short above_zero]; split.
  - intros F P. destruct (eventually_once (eventually_both (A (h e / 2) ltac:(lra)) (F (h e / 2) ltac:(lra)))). lra.
  - intros N eps E. apply (eventually_then _ _ (A eps E)). intros. lra.
  - intros (eps & E & F) P. destruct (eventually_once (eventually_both (A eps E) F)). lra.
  - intros N. exists (- h e / 2). split; [lra|]. apply (eventually_then _ _ (A (- h e / 2) ltac:(lra))). intros. lra.
Qed.

Lemma rising h h' upper strictly u v : 0 < toward upper * (v - u) -> continuity_pt h u -> continuity_pt h v ->
  (forall r, 0 < toward upper * (r - u) -> 0 < toward upper * (v - r) ->
    derivable_pt_lim h r (h' r) /\ above_zero strictly (toward upper * h' r)) -> above_zero strictly (h v - h u).
Proof.
  intros L U V D.
  destruct upper; cbn [toward] in *;
    [destruct (mean_value h h' u v) as (r & ? & ?) | destruct (mean_value h h' v u) as (r & ? & ?)];
    auto; try lra; try (intros; apply D; lra); destruct (D r) as [_ P]; try lra; clear D; destruct strictly; cbn in *;
      nra.
Qed.

Lemma before_earlier edge upper r s strict :
  before edge upper strict s -> 0 < toward upper * (s - r) -> before edge upper true r.
Proof. destruct edge, upper, strict; cbn; auto; lra. Qed.

Lemma one_end h h' edge upper strict strictly start :
  continuity_pt h start -> above_zero strict (h start) -> before edge upper strictly start ->
  (forall r, 0 < toward upper * (r - start) -> before edge upper true r ->
    derivable_pt_lim h r (h' r) /\ above_zero strictly (toward upper * h' r)) ->
  ~ falls_short (strict || strictly) (fun s => h (position edge upper s)).
Proof.
  intros C P B D F. destruct (Classical_Prop.classic (before edge upper true start)) as [I|N].
  2: { destruct strictly; [easy|]. destruct edge as [e|]; [|now apply N]. replace e with start in F.
    - rewrite orb_false_r in F. now apply falls_short_at in F.
    - destruct upper; cbn in B, N; lra. }
  assert (M : forall u v, continuity_pt h u -> 0 <= toward upper * (u - start) -> 0 < toward upper * (v - u) ->
    before edge upper true v -> above_zero strictly (h v - h u)).
  { intros u v U ? L V. apply (rising h h' upper); auto; [eapply slope_continuous, D; auto; lra|].
    intros. apply D; [lra | eapply before_earlier; eauto]. }
  destruct (eventually_once (approach _ _ _ I)) as [s S]. revert S. generalize (position edge upper s). intros r [L J].
  pose proof (M start r C ltac:(lra) L J) as R.
  assert (E : eventually (fun s => h r <= h (position edge upper s))).
  { apply (eventually_then _ _ (approach _ _ _ J)). intros t [K V].
    specialize (M r _ (slope_continuous _ _ _ (proj1 (D r L J))) ltac:(lra) K V). destruct strictly; cbn in M; lra. }
  clear - E F R P.
  destruct strict, strictly; cbn in *; try specialize (F (h r) ltac:(lra)); try destruct F as (? & ? & F);
    destruct (eventually_once (eventually_both E F)); lra.
Qed.

Local Definition inside (edge : bool -> option R) r := forall upper, before (edge upper) upper true r.
Lemma inside_beyond edge upper start r : before (edge (negb upper)) (negb upper) false start ->
  0 < toward upper * (r - start) -> before (edge upper) upper true r -> inside edge r.
Proof. intros B L ? side. destruct upper, side; auto; apply (before_earlier _ _ _ _ _ B); cbn in *; lra. Qed.

(* From any point, a convex function rises toward one of the ends. *)
Lemma convex_course h' h'' edge strictly start : (forall upper, before (edge upper) upper false start) ->
  (forall r, inside edge r -> derivable_pt_lim h' r (h'' r) /\ above_zero strictly (h'' r)) ->
  exists upper, forall r, 0 < toward upper * (r - start) -> before (edge upper) upper true r ->
    above_zero strictly (toward upper * h' r).
Proof.
  intros B D. destruct (Classical_Prop.classic (inside edge start)) as [I|[upper N]%Classical_Pred_Type.not_all_ex_not].
  2: { exists upper. intros r L J. destruct N. eapply before_earlier; eauto. }
  assert (exists upper, 0 <= toward upper * h' start) as [upper P].
  { destruct (Rle_dec 0 (h' start)); [exists true | exists false]; cbn; lra. }
  exists upper. intros r L J. assert (A : forall r, inside edge r ->
    derivable_pt_lim (fun r => toward upper * h' r) r (toward upper * h'' r)).
  { intros. now apply derivable_pt_lim_scal, D. }
  enough (above_zero strictly (toward upper * h' r - toward upper * h' start)) by (destruct strictly; cbn in *; lra).
  apply (rising (fun r => toward upper * h' r) (fun r => toward upper * h'' r) upper _ _ _ L).
  1, 2: eapply slope_continuous, A; eauto using inside_beyond.
  intros t T U. assert (K : inside edge t) by eauto using inside_beyond, before_earlier. split; auto.
  destruct (D t K) as [_ Q]. clear - Q. destruct upper, strictly; cbn in *; lra.
Qed.

(** * An end at which the term has a value *)

Local Definition varying name u := filter (fun '(v, _) => mentions name v) (conditions u).
Lemma defined_along {p name u} r : defined p u ->
  (forall v s t, In (v, s) (varying name u) -> has (moved p name r) v t -> sign_in s t) -> defined (moved p name r) u.
Proof.
  intros D H. apply conditions_suffice. intros v s I V. destruct (mentions name v) eqn:M.
  - apply (H v); [now apply filter_In | now split].
  - rewrite (proj1 (unmentioned _ r p _ M)). apply (conditions_hold D I).
Qed.
Lemma each_refuted {A} {h : A -> list goal} {l} :
  Forall refuted (flat_map h l) -> forall c, In c l -> Forall refuted (h c).
Proof. now rewrite Forall_flat_map, Forall_forall. Qed.

Local Definition substituted_faces outer name u (edge : option term) (upper : bool) strict := option_map (fun e =>
  (inequality (substituted name e u) strict :: outer)
  :: flat_map (fun '(v, s) => having outer (substituted name e v) s) (varying name u)) edge.
Lemma substituted_faces_sound : is_sound substituted_faces.
Proof.
  intros outer name u [e|] upper strict l p [= <-] R O E near N.
  apply Forall_cons_iff in R as [R S]. specialize (E e eq_refl). apply has_value in E.
  assert (D : defined (moved p name (eval p e)) u).
  { destruct (eventually_once N) as [s D]. erewrite <- moved_twice. apply (defined_along _ D). unfold near.
    rewrite moved_twice. intros v t r I V.
    exact (having_sound (each_refuted S _ I) O (substituted_has name E V)). }
  apply (falls_short_at (along p name u)); [now apply along_continuous|]. intros P. apply (R p). constructor; auto.
  now apply (inequality_iff _ (substituted_has name E (has_value D))).
Qed.
Definition by_substitution := Build_ending _ substituted_faces_sound.

(** * The rule *)

Section Rule.
(* For each end: the term of the fact that bounds the variable there, if any, and its ending, if the rule goes there. *)
Variables (name : positive) (bound : bool -> option term) (way : bool -> option ending) (strictly : bool).

Local Definition edge (upper : bool) :=
  option_map (fun w => (if upper then plus w else fun v => minus v w) (variable name)) (bound upper).
Local Definition clear_of (upper : bool) : goal := match edge upper with
  | Some e => [inequality (if upper then minus e (variable name) else minus (variable name) e) true] | None => [] end.
Local Definition is_end g upper := match bound upper, edge upper with
  | Some w, Some e => among (inequality w (if way upper then strictly else false)) g && negb (mentions name e)
  | _, _ => true end.
Local Definition outer (g : goal) := filter (fun fact => negb (mentions name (subject fact))) g.
Local Definition inner g := clear_of false ++ clear_of true ++ outer g.

Local Definition width g := match edge false, edge true with
  | Some low, Some high => having (outer g) (minus high low) POSITIVE | _, _ => [] end.
Local Definition smoothness g u := flat_map (fun v => having g v POSITIVE) (kinks name u).
Local Definition nonzero s := Signs (may_be_negative s) false (may_be_positive s).
Local Definition signed g v := having g v (if strictly then POSITIVE else NONNEGATIVE).
Local Definition course g u := let slope := derivative name u in match way false, way true with
  | Some _, Some _ => signed g (derivative name slope) ++ smoothness g slope
  | Some _, None => signed g (negated slope)
  | None, Some _ => signed g slope
  | None, None => [[]] end.
Local Definition face g u strict upper := match way upper with
  | Some way => faces way (outer g) name u (edge upper) upper (strict || strictly) | None => Some [] end.

Local Definition monotone_subgoals g := match rev g with
  | Fact _ Whole :: _ | [] => None
  | Fact u relation :: _ =>
    let strict := match relation with Positive => true | _ => false end in let h := inner g in
    match is_end g false && is_end g true, face g u strict false, face g u strict true with
    | true, Some low, Some high => Some (low ++ high ++ width g ++ smoothness h u ++ course h u
      ++ flat_map (fun '(v, s) => having h v (nonzero s)) (varying name u))
    | _, _, _ => None end end.

Section Sound.
Variables (g : goal) (p : point).
Hypotheses (G : Forall (holds p) g) (ends : forall upper, is_end g upper = true).
Let limit upper := option_map (eval p) (edge upper).

Lemma outer_holds r : Forall (holds (moved p name r)) (outer g).
Proof.
  rewrite Forall_forall in *. intros fact [?%G ?%negb_true_iff]%filter_In. now apply holds_unmentioned.
Qed.
Lemma end_sound upper e : edge upper = Some e -> defined p e /\ mentions name e = false /\
  above_zero (if way upper then strictly else false) (toward upper * (eval p e - p name)).
Proof.
  intros E. pose proof (ends upper) as H. unfold is_end in H. rewrite E in H. unfold edge in E.
  destruct (bound upper) as [w|]; [|discriminate]. apply andb_true_iff in H as [A M%negb_true_iff].
  apply (among_sound p) in A; auto. pose proof (has_value (proj1 A)) as W. apply (inequality_iff _ W) in A.
  cbn [subject inequality] in *. assert (has p e (p name + toward upper * eval p w)) as [D ->].
  { injection E as <-. destruct upper; valued; cbn [toward]; ring. }
  repeat split; auto. replace (toward upper * _) with (eval p w); auto. destruct upper; cbn [toward]; ring.
Qed.
Lemma start_before upper : before (limit upper) upper (if way upper then strictly else false) (p name).
Proof. unfold limit. destruct (edge upper) eqn:E; [apply (end_sound _ _ E) | exact I]. Qed.
Lemma start_within upper : before (limit upper) upper false (p name).
Proof. generalize (start_before upper). destruct (limit upper), (way upper), strictly; cbn; auto; lra. Qed.
Lemma inner_holds r : inside limit r -> Forall (holds (moved p name r)) (inner g).
Proof.
  intros I. enough (forall upper, Forall (holds (moved p name r)) (clear_of upper)).
  { unfold inner. rewrite !Forall_app. auto using outer_holds. }
  intros upper. specialize (I upper). unfold clear_of, limit in *.
  destruct (edge upper) as [e|] eqn:E; constructor; auto.
  destruct (end_sound _ _ E) as (D%has_value & M & _). apply (has_unmentioned r M) in D.
  eapply inequality_iff, I. destruct upper; valued; rewrite moved_here; cbn [toward]; ring.
Qed.
Lemma some_inside : Forall refuted (width g) -> exists r, inside limit r.
Proof.
  unfold width, inside, limit. intros W. destruct (edge false) as [low|] eqn:L, (edge true) as [high|] eqn:H.
  - pose proof (outer_holds (p name)) as O. rewrite moved_back in O.
    destruct (end_sound _ _ L) as [A%has_value _], (end_sound _ _ H) as [B%has_value _].
    pose proof (positive_sign (having_sound W O (minus_has B A))). exists ((eval p low + eval p high) / 2).
    intros []; rewrite ?L, ?H; cbn; lra.
  - exists (eval p low + 1). intros []; rewrite ?L, ?H; cbn; auto; lra.
  - exists (eval p high - 1). intros []; rewrite ?L, ?H; cbn; auto; lra.
  - exists 0. intros []; now rewrite ?L, ?H.
Qed.
Lemma smooth_inside u r : Forall refuted (smoothness (inner g) u) -> inside limit r ->
  defined (moved p name r) u -> smooth (moved p name r) name u.
Proof.
  intros S I%inner_holds D. split; auto. apply Forall_forall. intros v K t V.
  exact (positive_sign (having_sound (each_refuted S _ K) I V)).
Qed.
Lemma signed_sound {v r t} : Forall refuted (signed (inner g) v) -> inside limit r ->
  has (moved p name r) v t -> above_zero strictly t.
Proof.
  intros S I%inner_holds V. pose proof (having_sound S I V) as H. destruct strictly; [exact (positive_sign H)|].
  apply Rnot_lt_le. now intros ?%(proj1 H).
Qed.
Lemma course_sound u : Forall refuted (course (inner g) u) ->
  (forall r, inside limit r -> defined (moved p name r) (derivative name u)) ->
  exists upper ending, way upper = Some ending /\ forall r, 0 < toward upper * (r - p name) ->
    before (limit upper) upper true r -> above_zero strictly (toward upper * along p name (derivative name u) r).
Proof.
  unfold course. generalize (derivative name u). intros v R D.
  pose proof (fun upper r => inside_beyond limit upper _ r (start_within _)) as B.
  destruct (way false) as [low|] eqn:L, (way true) as [high|] eqn:H.
  - apply Forall_app in R as [R S].
    destruct (convex_course (along p name v) (along p name (derivative name v)) limit strictly _ start_within)
      as [upper C].
    + intros r I. destruct (derivative_sound _ _ _ _ (smooth_inside _ _ S I (D r I))) as [V%has_value ?].
      split; auto. exact (signed_sound R I V).
    + exists upper, (if upper then high else low). split; auto. now destruct upper.
  - exists false, low. split; auto. intros r ? I%(B false); auto. apply (signed_sound R I).
    pose proof (has_value (D r I)). valued. unfold along. cbn [toward]. ring.
  - exists true, high. split; auto. intros r ? I%(B true); auto. apply (signed_sound R I).
    pose proof (has_value (D r I)). valued. unfold along. cbn [toward]. ring.
  - destruct (Forall_inv R p). constructor.
Qed.

Lemma target_fails u strict (l : bool -> list goal) : holds p (inequality u strict) ->
  (forall upper, face g u strict upper = Some (l upper) /\ Forall refuted (l upper)) ->
  ~ Forall refuted (width g ++ smoothness (inner g) u ++ course (inner g) u
    ++ flat_map (fun '(v, s) => having (inner g) v (nonzero s)) (varying name u)).
Proof.
  rewrite !Forall_app. intros T F ([middle M]%some_inside & S & C & V). pose proof (proj1 T : defined p u) as U.
  assert (D : forall r, inside limit r -> defined (moved p name r) u).
  { intros r I%inner_holds. apply (defined_along _ U). intros v s t K H.
    destruct (having_sound (each_refuted V _ K) I H) as (? & Z & ?). repeat split; auto. }
  pose proof (fun r I => derivative_sound _ _ _ _ (smooth_inside _ r S I (D r I))) as E.
  destruct (course_sound u C (fun r I => proj1 (E r I))) as (upper & ending & W & P).
  destruct (F upper) as [A R]. pose proof (start_before upper) as B. unfold face in A. rewrite W in A, B.
  apply (one_end (along p name u) (along p name (derivative name u)) (limit upper) upper strict strictly (p name));
    auto.
  - apply along_continuous. now rewrite moved_back.
  - unfold along. rewrite moved_back. now apply (inequality_iff _ (has_value U)).
  - intros r L J. split; auto. apply E, (inside_beyond _ _ _ _ (start_within _) L J).
  - apply (faces_sound _ _ _ _ _ _ _ _ p A R).
    + rewrite <- (moved_back p name). apply outer_holds.
    + intros e H. apply (end_sound _ _ H).
    + apply (eventually_then _ _ (approach _ _ _ (M upper))). intros s [L J].
      apply D, (inside_beyond _ upper middle); auto.
      generalize (M (negb upper)). destruct (limit (negb upper)); cbn; auto; lra.
Qed.
End Sound.

Lemma monotone_sound g l : monotone_subgoals g = Some l -> Forall refuted l -> refuted g.
Proof.
  unfold monotone_subgoals. intros E R p G. pose proof (Forall_rev G) as T.
  destruct (rev g) as [|[u relation] ?]; [discriminate|].
  apply Forall_inv in T. cbv zeta in E. set (strict := match relation with Positive => true | _ => false end) in E.
  destruct (is_end g false && is_end g true) eqn:B, (face g u strict false) as [low|] eqn:L,
    (face g u strict true) as [high|] eqn:H, relation; try discriminate E; injection E as <-;
    apply andb_true_iff in B as []; apply Forall_app in R as [? [? R]%Forall_app]; revert R;
    apply (target_fails g p G ltac:(now intros []) u strict (fun upper => if upper then high else low) T);
      now intros [].
Qed.
End Rule.

Definition monotone name low high down up strictly : rule := Build_rule _
  (monotone_sound name (fun upper => if upper then high else low) (fun upper => if upper then up else down) strictly).
