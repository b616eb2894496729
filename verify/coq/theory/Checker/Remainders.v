(* The rules Taylor and Tail: a function's value becomes an approximation, made exact by a new variable in (0, 1). *)
From GdVerify Require Import Erf.
From GdVerify Require Export Calculus.

(** * Replacing a power of an atom in the target *)

Local Definition replacing old e new atom k := if same atom old then
  let l := Qred (k / e) in if is_whole l && Qeq_bool (l * e) k then Some (raised new l) else None else None.
Local Definition replaced (g : goal) name old e new : goal :=
  inequality (variable name) true :: inequality (minus (number 1) (variable name)) true ::
  map (fun '(Fact u relation) => Fact (rewritten (replacing old e new) u) relation) (firstn 1 (rev g)) ++ g.
Local Definition is_fresh name (g : goal) u := negb (existsb (mentions name) (u :: map subject g)).

Lemma replaced_sound {p g name old e new u s r} : refuted (replaced g name old e new) -> is_fresh name g u = true ->
  0 < s < 1 -> has (moved p name s) old r -> Q2R e = 1 \/ 0 < r -> has (moved p name s) new (power r (Q2R e)) ->
  ~ Forall (holds p) g.
Proof.
  intros R F S [_ O] E N G. assert (H : Forall (holds (moved p name s)) g).
  { apply negb_true_iff, orb_false_iff in F as [_ F]. clear R. induction G; cbn in F; constructor;
      apply orb_false_iff in F as []; auto using holds_unmentioned. }
  apply (R (moved p name s)). repeat apply Forall_cons.
  1, 2: eapply inequality_iff; [compose | cbn [above_zero]; rewrite moved_here, ?Q2R_integer; lra].
  apply Forall_app. split; auto. apply Forall_rev in H.
  destruct H as [|[v relation] ? [D%has_value M]]; constructor; auto.
  apply (rewritten_has (replacing old e new)) in D as [? V]; [split; cbn [subject] in *; [|rewrite V]; auto|].
  unfold replacing. intros atom k w t. destruct same eqn:A; [apply same_sound in A as ->|discriminate].
  generalize (Qred (k / e)). intros j. destruct (is_whole j), (Qeq_bool (j * e) k) eqn:K; intros [= <-] [[_ P] <-].
  apply Qeq_bool_eq, Qeq_eqR in K. rewrite Q2R_mult in K. cbn [eval]. rewrite O, <- K in *. destruct E as [E|E].
  - rewrite E, Rmult_1_r, power_1 in *. now apply raised_has.
  - rewrite Rmult_comm, <- power_power by auto using domain_positive, Rlt_le.
    auto using raised_has, domain_positive, power_positive.
Qed.
Lemma fresh_has {name g u p r} s : is_fresh name g u = true -> has p u r -> has (moved p name s) u r.
Proof. intros [F _]%negb_true_iff%orb_false_iff. now apply has_unmentioned. Qed.

(** * Taylor's polynomial of this degree for h(u)^e, with Lagrange's remainder *)

Local Fixpoint factorial k := match k with O => 1 | S l => Pos.of_succ_nat l * factorial l end%positive.
Lemma factorial_value k : Q2R (1 # factorial k) = / INR (Factorial.fact k).
Proof.
  unfold Q2R. cbn [Qnum Qden]. rewrite Rmult_1_l, INR_IZR_INZ. do 2 f_equal. induction k; auto.
  cbn [factorial]. rewrite fact_simpl. lia.
Qed.

Section Taylor.
Variables (h : function) (u : term) (e : Q) (centre : term) (degree : nat) (name : positive).

Local Definition regular r := match h with Base | Log => 0 < r | Asin => -1 < r < 1 | _ => True end.
Local Definition regularity g v := definedness g v ++ match h with
  | Base | Log => having g v POSITIVE | Asin => having g (minus (number 1) (times v v)) POSITIVE | _ => [] end.
Local Definition margins := match h with
  | Base | Log => [variable name]
  | Asin => [plus (number 1) (variable name); minus (number 1) (variable name)] | _ => [] end.

Local Definition body k := Nat.iter k (derivative name) (rebuilt h e (variable name)).
Local Definition summand k v :=
  scaled (1 # factorial k) (times (substituted name v (body k)) (raised (minus u centre) (Z.of_nat k # 1))).
Local Fixpoint partial_sum k := match k with O => number 0 | S k => plus (partial_sum k) (summand k centre) end.
Local Definition lagrange :=
  plus (partial_sum (S degree)) (summand (S degree) (plus centre (times (variable name) (minus u centre)))).
Local Definition is_expandable := match h with Base | Exp => true | _ => Qeq_bool e 1 end.
Local Definition is_smooth k := forallb (fun v => existsb (same v) margins) (kinks name (body k)).

Local Definition taylor_subgoals g :=
  if is_fresh name g u && is_fresh name g centre && is_expandable && forallb is_smooth (seq 0 (S degree))
  then Some (replaced g name (Call h u) e lagrange :: regularity g u ++ regularity g centre) else None.

Lemma regularity_sound {p g v} :
  Forall refuted (regularity g v) -> Forall (holds p) g -> exists r, has p v r /\ regular r.
Proof.
  intros [D R]%Forall_app G. pose proof (has_value (definedness_sound D G)) as V. eexists. split; [exact V|].
  unfold regular. destruct h; try exact I; try exact (positive_sign (having_sound R G V)).
  pose proof (positive_sign (having_sound R G (minus_has (number_has 1) (times_has V V)))). rewrite Q2R_integer in *.
  nra.
Qed.
Lemma regular_domain r : is_expandable = true -> regular r -> domain h r /\ (Q2R e = 1 \/ 0 < applied h r).
Proof.
  unfold is_expandable, regular. intros E R. split; [destruct h; cbn; auto; lra|].
  destruct h; cbn [applied]; auto using exp_pos; left; apply Qeq_bool_eq, Qeq_eqR in E; now rewrite Q2R_integer in E.
Qed.
Lemma body_has p r :
  is_expandable = true -> regular r -> has (moved p name r) (body 0) (power (applied h r) (Q2R e)).
Proof.
  intros E [D P]%(regular_domain _ E). destruct (@variable_has (moved p name r) name) as [V W]. rewrite moved_here in W.
  apply rebuilt_has. revert V W. generalize (variable name). intros v V W. split; cbn [defined eval]; rewrite W; auto.
  repeat split; auto; destruct P; try lra. now exists 1%Z.
Qed.
Lemma body_smooth p r k : is_smooth k = true -> regular r -> defined (moved p name r) (body k) ->
  smooth (moved p name r) name (body k).
Proof.
  unfold is_smooth. rewrite forallb_forall. intros K R D. split; auto. apply Forall_forall.
  intros v (w & M & ->%same_sound)%K%existsb_exists t [_ <-].
  enough (holds (moved p name r) (inequality w true)) as H by apply H.
  revert w M. apply Forall_forall. clear - R. unfold margins, regular in *.
  destruct h; repeat apply Forall_cons; try apply Forall_nil;
    (eapply inequality_iff; [compose | cbn [above_zero]; rewrite moved_here, ?Q2R_integer; lra]).
Qed.

Lemma taylor_sound g l : taylor_subgoals g = Some l -> Forall refuted l -> refuted g.
Proof.
  unfold taylor_subgoals. destruct (_ && _) eqn:E; intros [= <-] [R [A C]%Forall_app]%Forall_cons_iff p G.
  rewrite !andb_true_iff, forallb_forall in E. destruct E as [[[FU FC] E] K].
  destruct (regularity_sound A G) as (r & U & RU), (regularity_sound C G) as (c & V & RC). clear A C.
  assert (B : forall s, 0 <= s <= 1 -> regular (c + s * (r - c))).
  { clear - RU RC. intros s S. unfold regular in *. destruct h; auto; destruct (Rle_dec r c); nra. }
  assert (D : forall k t, (k <= S degree)%nat -> regular t -> defined (moved p name t) (body k)).
  { induction k; intros t L T; [apply (body_has p t E T)|].
    apply derivative_sound, body_smooth, IHk; auto; [apply K, in_seq|]; lia. }
  destruct (lagrange_remainder (fun k => along p name (body k)) degree c (r - c)) as (s & I & T).
  { intros k s L I%B. apply derivative_sound, body_smooth, D; auto. apply K, in_seq. lia. }
  apply (fresh_has s FU) in U. apply (fresh_has s FC) in V. destruct (regular_domain r E RU) as [DU P].
  assert (M : forall k v t, (k <= S degree)%nat -> regular t -> has (moved p name s) v t ->
    has (moved p name s) (summand k v) (along p name (body k) t * (r - c) ^ k / INR (Factorial.fact k))).
  { intros k v t L Q W. pose proof (has_value (D k t L Q)) as X. rewrite <- (moved_twice p name s t) in X at 1.
    apply (substituted_has name W) in X. unfold summand. valued; rewrite Q2R_integer.
    - split; [intros _; apply IZR_le; lia | now eexists].
    - rewrite <- INR_IZR_INZ, power_natural, factorial_value. unfold along, Rdiv. ring. }
  apply (replaced_sound (p := p) (r := applied h r) R FU I); auto; [destruct U as [? <-]; now repeat split|].
  rewrite <- (proj2 (body_has p r E RU)). replace (c + (r - c)) with r in T by ring. unfold along at 1 in T. rewrite T.
  apply plus_has.
  - clear T. generalize (le_n (S degree)). generalize (S degree) at 1 3 4. intros k. induction k; intros L.
    + cbn [partial_sum sum]. valued. apply Q2R_integer.
    + apply plus_has; [apply IHk | apply M]; auto; lia.
  - apply M; [auto | apply B; lra|]. valued. now rewrite moved_here.
Qed.
Definition taylor := Build_rule _ taylor_sound.
End Taylor.

(** * The tails of atan and erf *)

Lemma share_between z c t :
  0 < z -> 0 < c -> z / (z * z + c) < t < 1 / z -> exists s, 0 < s < 1 /\ t = z / (z * z + c * s).
Proof.
  intros Z C [L U]. assert (P : 0 < z * z + c) by nra. assert (0 < t) by (pose proof (Rdiv_lt_0_compat _ _ Z P); lra).
  apply Rcomplements.Rlt_div_l in L; auto. apply Rcomplements.Rlt_div_r in U; auto.
  exists ((z - t * z * z) / (t * c)). split; [|field; nra].
  split; [apply Rdiv_lt_0_compat | apply Rcomplements.Rlt_div_l]; nra.
Qed.
Lemma atan_tail z : 0 < z -> z / (z * z + 1) < PI / 2 - atan z < 1 / z.
Proof.
  intros Z. pose proof (Rinv_0_lt_compat _ Z) as I. rewrite <- atan_inv by auto.
  destruct (MVT_cor2 _ _ _ _ I (fun t _ => derivable_pt_lim_atan t)) as (t & E & T). rewrite atan_0, !Rminus_0_r in E.
  rewrite E. replace (z / _) with (/ (1 + (/ z) ^ 2) * / z) by (field; nra). unfold Rdiv. rewrite <- Rinv_1 at 4.
  split; apply Rmult_lt_compat_r, Rinv_lt_contravar; auto; try apply Rmult_lt_0_compat; nra.
Qed.

Local Definition tail_form h v share := match h with
  | Atan => Some (minus (scaled (1 # 2) (opened Pi)) (over v (plus (times v v) share)))
  | Erf => Some (minus (number 1) (over (times (times (call Exp (times (negated v) v)) (raised (opened Pi) (-1 # 2))) v)
      (plus (times v v) (scaled (1 # 2) share))))
  | _ => None end.
Lemma tail_has h v share form z : tail_form h v share = Some form -> 0 < z ->
  exists s, 0 < s < 1 /\ forall p, has p v z -> has p share s -> has p form (applied h z).
Proof.
  assert (H : Q2R (1 # 2) = 1 / 2) by reflexivity. intros F Z. destruct h; try discriminate F;
    apply (f_equal (fun o => match o with Some w => w | None => v end)) in F; cbv beta iota delta [tail_form] in F;
      subst form.
  - destruct (share_between _ _ _ Z Rlt_0_1 (atan_tail z Z)) as (s & S & E). exists s. split; auto. intros.
    rewrite Rmult_1_l in E. valued; cbn [applied]; nra.
  - destruct (share_between z (1 / 2) _ Z ltac:(lra) (erf_tail z Z)) as (s & S & E). exists s. split; auto. intros.
    pose proof PI_RGT_0 as P. valued; rewrite ?H; [exact I | split; lra | nra|]. unfold Rdiv in *.
    rewrite power_reciprocal_root, Rmult_assoc, <- E, Q2R_integer by auto. cbn [applied].
    replace (- z * z) with (- z ^ 2) by ring. rewrite exp_Ropp. field.
    split; apply Rgt_not_eq; [apply sqrt_lt_R0, P | apply exp_pos].
Qed.

Local Definition sided (upper : bool) u := if upper then u else negated u.
Local Definition tail_subgoals h u upper name g := let v := sided upper u in
  match is_fresh name g u, tail_form h v (variable name) with
  | true, Some form => Some (replaced g name (Call h u) 1 (sided upper form) :: definedness g u ++ having g v POSITIVE)
  | _, _ => None end.
Lemma tail_sound h u upper name g l : tail_subgoals h u upper name g = Some l -> Forall refuted l -> refuted g.
Proof.
  assert (N : forall p v r, has p v r -> has p (sided upper v) (toward upper * r)).
  { intros. destruct upper; cbn [sided toward]; valued; ring. }
  unfold tail_subgoals.
  destruct (is_fresh name g u) eqn:F, (tail_form h (sided upper u) (variable name)) as [form|] eqn:T;
    intros [= <-] [R [D P]%Forall_app]%Forall_cons_iff p G.
  pose proof (has_value (definedness_sound D G)) as U.
  pose proof (positive_sign (having_sound (s := POSITIVE) P G (N _ _ _ U))) as Z.
  destruct (tail_has _ _ _ _ _ T Z) as (s & S & H). apply (fresh_has s F) in U. specialize (H _ (N _ _ _ U)).
  apply (replaced_sound (p := p) (r := applied h (eval p u)) R F S); rewrite ?Q2R_integer; auto.
  - destruct U as [? <-]. repeat split; auto. now destruct h.
  - rewrite power_1. eapply has_equal; [apply N, H; valued; apply moved_here|].
    destruct upper; cbn [toward]; [now rewrite !Rmult_1_l|]. replace (-1 * eval p u) with (- eval p u) by ring.
    destruct h; try discriminate T; cbn [applied]; rewrite ?atan_opp, ?erf_odd; ring.
Qed.
Definition tail h u upper name := Build_rule _ (tail_sound h u upper name).
