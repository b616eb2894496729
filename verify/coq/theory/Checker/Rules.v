(* The prover's algebraic rules, as in its rules.py. A subgoal keeps every fact of its goal that it can. *)
From Coq Require Import FunctionalExtensionality.
From GdVerify Require Export Factors.
Local Set Bullet Behavior "Strict Subproofs".   (* Loading Coquelicot turns bullets off. *)

Definition justified (applies : goal -> bool) (cases : goal -> list goal) :=
  forall g p, applies g = true -> Forall refuted (cases g) -> ~ Forall (holds p) g.
Definition rule_of {applies cases} (H : justified applies cases) : rule.
Proof.
  refine {| subgoals g := if applies g then Some (cases g) else None |}.
  abstract (intros g l E R p; destruct (applies g) eqn:A; inversion E; subst; now apply H).
Defined.
Definition always (g : goal) := true.

(* A fact's term, and whether it is strict. Where there is no such inequality it is 0 >= 0. *)
Definition fact_at (g : goal) i := match nth_error g i with
  | Some (Fact u Positive) => (u, true) | Some (Fact u Nonnegative) => (u, false) | _ => (number 0, false) end.
Definition target g := fact_at g (pred (length g)).
Definition signed g u s := definedness g u ++ having g u s.
Definition each_changed (change : term -> term) := map (fun fact => Fact (change (subject fact)) (says fact)).

Section Goals.
Context {p : point} {g : goal} (G : Forall (holds p) g).
Lemma fact_at_has i : let (u, strict) := fact_at g i in exists r, has p u r /\ 0 <= r /\ (strict = true -> 0 < r).
Proof.
  assert (exists r, has p (number 0) r /\ 0 <= r /\ (false = true -> 0 < r))
    by (exists 0; split; [apply whole_number_has | split; [now right | easy]]).
  unfold fact_at. destruct nth_error as [[u s]|] eqn:E; [|easy].
  apply nth_error_In, (proj1 (Forall_forall _ _) G) in E as [D M].
  destruct s; [| |easy]; exists (eval p u); cbn in *; repeat split; (easy || lra).
Qed.
Lemma signed_sound {u s} : Forall refuted (signed g u s) -> exists r, has p u r /\ sign_in s r.
Proof.
  intros [D H]%Forall_app. pose proof (has_eval (definedness_sound D G)) as U. eauto using having_sound.
Qed.
Lemma contradicted {u r strict} : refuted (inequality u strict :: g) -> has p u r -> 0 <= r ->
  (strict = true -> 0 < r) -> False.
Proof. intros R U ? ?. apply (R p). constructor; [now apply (inequality_holds _ U) | exact G]. Qed.
Lemma each_changed_holds change : (forall u r, has p u r -> has p (change u) r) ->
  Forall (holds p) (each_changed change g).
Proof.
  intros C. apply Forall_map. revert G. apply Forall_impl. intros fact [D M].
  exact (fact_holds _ (C _ _ (has_eval D)) M).
Qed.
Lemma substituted_holds {name v} : has p v (p name) -> Forall (holds p) (each_changed (substituted name v) g).
Proof.
  intros V. apply each_changed_holds. intros u r U. apply (substituted_has _ V).
  replace (moved _ _ _) with p; [exact U|].
  extensionality other. unfold moved. now destruct (Pos.eqb_spec other name) as [->|].
Qed.
End Goals.

(** * Cases, and facts drawn from others *)

Lemma cases_sound u :
  justified always (fun g => [Fact u Positive :: g; Fact (negated u) Nonnegative :: g] ++ definedness g u).
Proof.
  intros g p _ [Yes [No D]%Forall_cons_iff]%Forall_cons_iff G. pose proof (has_eval (definedness_sound D G)) as U.
  destruct (Rlt_le_dec 0 (eval p u)).
  - apply (contradicted (strict := true) G Yes U); lra.
  - apply (contradicted (strict := false) G No (negated_has U)); [lra | easy].
Qed.
Definition SignCases u := rule_of (cases_sound u).

Lemma whole_sound u : justified (fun g => is_whole_valued g u)
  (fun g => [Fact (negated u) Nonnegative :: g; Fact (minus u (number 1)) Nonnegative :: g]).
Proof.
  intros g p W [Low [High _]%Forall_cons_iff]%Forall_cons_iff G. destruct (whole_valued W G) as [U%has_eval [k E]].
  cbn [subject] in *. rewrite E in U. destruct (Z_lt_le_dec 0 k) as [L%Zlt_le_succ%IZR_le|L%IZR_le]; cbn in L.
  - apply (contradicted (strict := false) G High (minus_has U (whole_number_has 1))); [lra | easy].
  - apply (contradicted (strict := false) G Low (negated_has U)); [lra | easy].
Qed.
Definition WholeCases u := rule_of (whole_sound u).

(* The hints are for the coefficients that cancel, each beside its monomial. *)
Definition quotient (hints : list (term * hint)) u v :=
  let inside := atoms v in
  total (map (fun '(key, c) => let w := product key in
    times w (cancelled (option_map snd (find (fun entry => same (fst entry) w) hints)) (over c v)))
    (collect (fun atom => negb (existsb (same atom) inside)) u)).
Lemma divide_sound v hints : justified always
  (fun g => let (u, strict) := target g in (inequality (quotient hints u v) strict :: g) :: signed g v POSITIVE).
Proof.
  intros g p _ R G. generalize (fact_at_has G (pred (length g))). fold (target g). destruct (target g) as [u strict].
  intros (r & U & N & S). apply Forall_cons_iff in R as [R (s & V & P%sign_positive)%(signed_sound G)].
  pose proof (Rinv_0_lt_compat _ P). apply (contradicted (r := r / s) G R);
    [|apply Rmult_le_pos; lra | auto using Rdiv_lt_0_compat].
  apply total_sum. eapply collect_has in U as [D <-]. revert D.
  instantiate (1 := fun atom => negb (existsb (same atom) (atoms v))).
  induction collect as [|[key c] groups IH].
  - intros _. up_to_equality; [apply Num_has | cbn; lra].
  - intros [[K%has_eval%product_has C%has_eval] D%IH]. up_to_equality.
    + refine (Add_has (times_has K (cancelled_has _ (over_has C V _))) D). lra.
    + cbn [of_groups fold_right eval]. fold of_groups. unfold Rdiv. ring.
Qed.
Definition Divide v hints := rule_of (divide_sound v hints).

(* A multiple of a fact: by a factor that is not negative, by a positive one, or of half an equation by any. *)
Inductive manner := Weakly | Strictly | Freely.
Inductive multiple := Multiple (index : nat) (factor : term) (how : manner).
Definition with_multiple g '(Multiple i factor how) '((u, strict, sides) : term * bool * list goal) :=
  let (v, is_strict) := fact_at g i in
  (plus u (times factor v), match how with Strictly => strict || is_strict | _ => strict end,
   definedness g factor ++ match how with
     | Weakly => having g factor NONNEGATIVE | Strictly => having g factor POSITIVE | Freely => having g v NONPOSITIVE
     end ++ sides).
Lemma sum_sound (start : goal -> nat) multiples : justified always (fun g =>
  let '(u, strict, sides) := fold_right (with_multiple g) (fact_at g (start g), []) multiples in
  (inequality u strict :: g) :: sides).
Proof.
  intros g p _ R G. set (state := fold_right _ _ _) in R.
  enough (let '(u, strict, sides) := state in Forall refuted sides -> exists r, has p u r /\ 0 <= r /\
    (strict = true -> 0 < r)) as H.
  { destruct state as [[u strict] sides]. apply Forall_cons_iff in R as [R (r & U & N & S)%H].
    exact (contradicted G R U N S). }
  clear R. subst state. induction multiples as [|[i factor how] l IH]; cbn [fold_right].
  { generalize (fact_at_has G (start g)). now destruct fact_at. }
  destruct fold_right as [[u strict] sides]. unfold with_multiple. generalize (fact_at_has G i).
  destruct (fact_at g i) as [v is_strict].
  intros (s & V & N & S) [D [H (r & U & N' & S')%IH]%Forall_app]%Forall_app. clear IH.
  pose proof (has_eval (definedness_sound D G)) as F. exists (r + eval p factor * s).
  split; [exact (plus_has U (times_has F V))|].
  assert (0 <= eval p factor * s /\ (how = Strictly -> is_strict = true -> 0 < eval p factor * s)) as [? P].
  { destruct how; eapply having_sound in H; eauto.
    - apply sign_nonnegative in H. split; [now apply Rmult_le_pos | easy].
    - apply sign_positive in H. auto using Rmult_le_pos, Rlt_le, Rmult_lt_0_compat.
    - apply sign_nonpositive in H. replace s with 0 by lra. split; [lra | easy]. }
  split; [lra|]. destruct how; [intros ?%S' | intros [?%S'|?%(P eq_refl)]%orb_prop | intros ?%S']; lra.
Qed.
Definition Combine multiple := rule_of (sum_sound (fun g => pred (length g)) [multiple]).
Definition Linear multiples := rule_of (sum_sound (@length fact) multiples).

Inductive monotone := Exponentiation | Logarithm | Power (k : Q).
Definition image_by F u := match F with Exponentiation => call Exp u | Logarithm => call Log u | Power k => raised u k end.
Lemma apply_sound i F small : justified (fun _ => match F with Power k => is_positive k | _ => true end) (fun g =>
  let (u, strict) := fact_at g i in
  (inequality (minus (image_by F (plus u small)) (image_by F small)) strict :: g) ::
  signed g small match F with Exponentiation => ANY_SIGN | Logarithm => POSITIVE | Power _ => NONNEGATIVE end).
Proof.
  intros g p K R G. generalize (fact_at_has G i). destruct fact_at as [u strict]. intros (r & U & N & S).
  apply Forall_cons_iff in R as [R (s & V & P)%(signed_sound G)]. pose proof (plus_has U V) as W.
  enough (exists h, has p (image_by F (plus u small)) (h (r + s)) /\ has p (image_by F small) (h s) /\
    (0 < r -> h s < h (r + s)))
    as (h & Large & Small & Increasing).
  { apply (contradicted G R (minus_has Large Small)); [|intros ?%S%Increasing; lra].
    destruct N as [?%Increasing | <-]; rewrite ?Rplus_0_l; lra. }
  destruct F as [| |k]; [exists exp | exists ln; apply sign_positive in P | exists (fun t => power t (Q2R k))].
  - split; [exact (call_has Exp W I) | split; [exact (call_has Exp V I) | intros; apply exp_increasing; lra]].
  - split; [apply (call_has Log W); cbn; lra | split; [exact (call_has Log V P) | intros; apply ln_increasing; lra]].
  - apply sign_nonnegative in P. destruct (is_positive_spec k); [|easy].
    split; [|split; [|intros; apply power_lt; lra]]; (apply raised_has; [assumption | apply domain_nonnegative; lra]).
Qed.
Definition Apply i F small := rule_of (apply_sound i F small).

Lemma square_sound weight root : justified always (fun g => let (u, strict) := target g in
  (inequality (plus u (times (times weight root) root)) strict :: g) :: signed g weight NONNEGATIVE ++
    definedness g root).
Proof.
  intros g p _ R G. generalize (fact_at_has G (pred (length g))). fold (target g). destruct (target g) as [u strict].
  intros (r & U & N & S).
  apply Forall_cons_iff in R as [R [(w & W & P%sign_nonnegative)%(signed_sound G) D]%Forall_app].
  pose proof (has_eval (definedness_sound D G)) as V. pose proof (Rmult_le_pos _ _ P (Rle_0_sqr (eval p root))).
  unfold Rsqr in *.
  apply (contradicted G R (plus_has U (times_has (times_has W V) V))); [|intros ?%S]; lra.
Qed.
Definition Square weight root := rule_of (square_sound weight root).

(** * Solving an equation for a variable *)

(* A monomial's coefficient, and the other groups. *)
Fixpoint coefficient key (groups : list (monomial * term)) := match groups with
  | [] => (number 0, [])
  | (other, c) :: rest => if same (of_powers other) (of_powers key) then (c, rest)
    else let (found, rest) := coefficient key rest in (found, (other, c) :: rest) end.
(* The term as high·x^degree + middle·x + constant, with no middle unless the degree is 2, and what is left over. *)
Definition trinomial name degree u :=
  let (high, groups) := coefficient [(Var name, degree)] (collect (mentions name) u) in
  let (constant, groups) := coefficient [] groups in
  let (middle, groups) := if Qeq_bool degree 2 then coefficient [(Var name, 1%Q)] groups else (number 0, groups) in
  (high, middle, constant, groups).
(* Each root of this degree, beside a term that must not be negative for it to be one. *)
Definition roots degree u :=
  if Qeq_bool degree 1 then [(u, number 0)] else (raised u (/ degree), u) ::
  if is_whole degree then let size := if is_even degree then u else negated u in
    [(negated (raised size (/ degree)), size)]
  else [].
Definition equation u g := Fact u Nonnegative :: Fact (negated u) Nonnegative :: g.

Local Lemma coefficient_has {p} key groups r : has p (of_groups groups) r -> let (c, rest) := coefficient key groups in
  exists s t, has p c s /\ has p (of_groups rest) t /\ r = s * eval p (of_powers key) + t /\
    (s <> 0 -> defined p (of_powers key)).
Proof.
  revert r. induction groups as [|[other c] groups IH]; intros r H; cbn [coefficient].
  { exists 0, r. split; [apply whole_number_has | split; [exact H | split; [ring | easy]]]. }
  destruct H as [[[K C] D%has_eval] <-]. cbn [of_groups fold_right eval]. fold of_groups in *. destruct same eqn:E.
  - apply same_sound in E as <-. eexists _, _. split; [exact (has_eval C) | split; [exact D | split; [ring | easy]]].
  - apply IH in D. destruct coefficient as [found rest], D as (s & t & S & T & -> & ?). eexists s, _.
    split; [exact S | split; [exact (Add_has (Mul_has (has_eval K) (has_eval C)) T) | split; [ring | easy]]].
Qed.
Local Lemma trinomial_has {p} name degree {u r} : has p u r -> let '(high, middle, constant, rest) :=
  trinomial name degree u in
  rest = [] -> exists h b c, has p high h /\ has p middle b /\ has p constant c /\
    r = h * power (p name) (Q2R degree) + b * p name + c /\
    (h <> 0 -> power_domain (p name) (Q2R degree)) /\ (b = 0 \/ Q2R degree = 2).
Proof.
  intros U%(collect_has (mentions name))%(coefficient_has [(Var name, degree)]). unfold trinomial.
  destruct coefficient as [high ?], U as (h & ? & H & U%(coefficient_has []) & -> & D).
  destruct coefficient as [constant ?], U as (c & ? & C & U & -> & _).
  assert (h <> 0 -> power_domain (p name) (Q2R degree)) by (intros N; apply (D N)).
  destruct (Qeq_bool_spec degree 2) as [E|_]; [apply (coefficient_has [(Var name, 1%Q)]) in U; destruct coefficient|];
    intros ->.
  - destruct U as (b & ? & B & [_ <-] & -> & _). exists h, b, c. rewrite Q2R_integer in E.
    repeat (split; [assumption|]).
    split; [cbn; rewrite !Q2R_integer, power_1; ring | auto].
  - destruct U as [_ <-]. exists h, 0, c. pose proof (@whole_number_has p 0). repeat (split; [assumption|]).
    split; [cbn; rewrite !Q2R_integer; ring | auto].
Qed.
Local Lemma power_undone r k : k <> 0 -> 0 <= r -> power_domain r k -> power_domain (power r k) (/ k) /\
  power (power r k) (/ k) = r.
Proof.
  intros K N D. rewrite power_power, Rinv_r, power_1 by auto. split; [|easy].
  destruct N as [P|Z]; [now apply domain_positive, power_positive|]. pose proof (proj1 D (eq_sym Z)).
  apply domain_nonnegative; [apply power_nonnegative; now right | left; apply Rinv_0_lt_compat; lra].
Qed.
Local Lemma roots_complete {p degree u r} : 0 < Q2R degree -> power_domain r (Q2R degree) ->
  has p u (power r (Q2R degree)) ->
  exists root radicand s, In (root, radicand) (roots degree u) /\ has p root r /\ has p radicand s /\ 0 <= s.
Proof.
  intros P D U. assert (Root : forall v t, 0 <= t -> has p v (power t (Q2R degree)) -> has p (raised v (/ degree)) t).
  { intros v t T V. destruct (power_undone t (Q2R degree)) as [K E]; [lra | easy | apply domain_nonnegative; lra|].
    rewrite <- Q2R_inverse in K, E. rewrite <- E. exact (raised_has _ V K). }
  unfold roots. destruct (Qeq_bool_spec degree 1) as [E|_]; [|destruct (Rle_lt_dec 0 r) as [N|N]].
  - rewrite E, Q2R_integer, power_1 in U. exists u, (number 0), 0. split; [now left|].
    auto using whole_number_has, Rle_refl.
  - eexists _, _, _. split; [now left|]. split; [now apply Root | split; [exact U | now apply power_nonnegative]].
  - destruct (is_whole_spec degree) as [W|[]]; [|now apply D]. set (size := if is_even degree then _ else _).
    assert (S : has p size (power (- r) (Q2R degree))).
    { rewrite (power_reflected _ _ W). subst size.
      destruct is_even; [|apply negated_has in U]; (up_to_equality; [exact U | ring]). }
    eexists _, _, _. split; [right; now left|]. rewrite <- (Ropp_involutive r) at 1.
    split; [apply negated_has, Root, S | split; [exact S | apply power_nonnegative]]; lra.
Qed.
Local Lemma equation_holds {p u r g} : has p u r -> r = 0 -> Forall (holds p) g -> Forall (holds p) (equation u g).
Proof.
  intros U -> G. constructor; [|constructor; [|exact G]];
    [apply (fact_holds _ U) | apply (fact_holds _ (negated_has U))]; cbn; lra.
Qed.
Lemma solve_sound i name degree centre_hint power_hint : justified
  (fun g => match trinomial name degree (fst (fact_at g i)) with (_, []) => is_positive degree | _ => false end)
  (fun g => let u := fst (fact_at g i) in
    let '(high, middle, constant, _) := trinomial name degree u in
    let centre := cancelled centre_hint (over (negated middle) (scaled 2 high)) in
    equation high (equation (plus (times middle (variable name)) constant) g) :: having g u NONPOSITIVE ++
    map (fun '(root, radicand) => Fact (times high high) Positive :: Fact radicand Nonnegative ::
           each_changed (substituted name (plus centre root)) g ++ g)
        (roots degree (cancelled power_hint (minus (times centre centre) (over constant high))))).
Proof.
  intros g p A R G. generalize (fact_at_has G i). destruct fact_at as [u strict]. intros (r & U & N & _).
  cbn [fst] in A, R.
  generalize (trinomial_has name degree U). destruct trinomial as [[[high middle] constant] []]; [|easy].
  intros (h & b & c & H & B & C & E & Domain & Quadratic); [easy|]. destruct (is_positive_spec degree) as [P|]; [|easy].
  apply Forall_cons_iff in R as [Flat [Z Roots]%Forall_app].
  pose proof (proj1 (sign_nonpositive _) (having_sound Z G U)).
  destruct (Req_dec h 0) as [->|Steep].
  { apply (Flat p). apply (equation_holds H), (equation_holds (plus_has (times_has B (variable_has name)) C)), G; lra. }
  set (centre := cancelled centre_hint _) in Roots. assert (Centre : has p centre (- b / (2 * h))).
  { rewrite <- (Q2R_integer 2).
    apply cancelled_has, over_has; [now apply negated_has | now apply scaled_has | rewrite Q2R_integer; lra]. }
  clearbody centre. pose proof (cancelled_has power_hint (minus_has (times_has Centre Centre) (over_has C H Steep)))
    as Power.
  assert (power_domain (p name - - b / (2 * h)) (Q2R degree) /\
    - b / (2 * h) * (- b / (2 * h)) - c / h = power (p name - - b / (2 * h)) (Q2R degree)) as [D Completed].
  { replace c with (- (h * power (p name) (Q2R degree) + b * p name)) by lra. destruct Quadratic as [-> | ->].
    - replace (p name - _) with (p name) by now field. split; [auto | now field].
    - split; [now apply domain_natural | rewrite !power_2; now field]. }
  rewrite Completed in Power. destruct (roots_complete P D Power) as (root & radicand & s & I & Root & Radicand & S).
  rewrite Forall_map, Forall_forall in Roots. apply (Roots _ I p).
  constructor; [exact (fact_holds Positive (times_has H H) (Rsqr_pos_lt _ Steep))|].
  constructor; [exact (fact_holds Nonnegative Radicand S) | apply Forall_app; split;
    [apply (substituted_holds G) | exact G]].
  up_to_equality; [exact (plus_has Centre Root) | ring].
Qed.
Definition Solve i name degree centre_hint power_hint := rule_of (solve_sound i name degree centre_hint power_hint).

(** * Changes of variables *)

Definition is_fresh new terms g := negb (existsb (mentions new) (terms ++ map subject g)).

(* A new variable may be given any value. *)
Lemma extended {p name new terms g} : is_fresh new (Var name :: terms) g = true -> Forall (holds p) g -> forall t,
  exists q, Forall (holds q) g /\ q name = p name /\ has q (variable new) t /\ forall u r, In u terms -> has p u r ->
    has q u r.
Proof.
  intros F%negb_true_iff G t. exists (moved p new t).
  assert (Kept : forall u r, In u ((Var name :: terms) ++ map subject g) -> has p u r -> has (moved p new t) u r).
  { intros u r I. apply unmentioned_has, not_true_is_false. intros M.
    rewrite (proj2 (existsb_exists _ _)) in F; [easy | eauto]. }
  split; [|split; [|split]].
  - rewrite Forall_forall in *. intros [u s] I. destruct (G _ I) as [D M].
    refine (fact_holds _ (Kept _ _ _ (has_eval D)) M). auto using in_or_app, in_map.
  - apply (Kept (Var name)); [now left | now split].
  - up_to_equality; [apply variable_has|]. unfold moved. now rewrite Pos.eqb_refl.
  - auto using in_or_app, in_cons.
Qed.

Lemma affine_sound name new offset factor : justified (is_fresh new [Var name; offset; factor]) (fun g =>
  each_changed (substituted name (plus offset (times factor (variable new)))) g ::
  signed g factor NONZERO ++ definedness g offset).
Proof.
  intros g p F [R [S D]%Forall_app]%Forall_cons_iff G. destruct (signed_sound G S) as (s & V & N%sign_nonzero).
  pose proof (has_eval (definedness_sound D G)) as O.
  destruct (extended F G ((p name - eval p offset) / s)) as (q & G' & Old & New & Kept).
  apply (R q), (substituted_holds G'). rewrite Old. up_to_equality.
  - refine (plus_has (Kept _ _ _ O) (times_has (Kept _ _ _ V) New)); cbn; auto.
  - now field.
Qed.
Definition Affine name new offset factor := rule_of (affine_sound name new offset factor).

Local Lemma share_between low high r : low <= r <= high -> exists t, 0 <= t <= 1 /\ r = low + (high - low) * t.
Proof.
  intros B. destruct (Req_dec low high); [exists 0; lra|]. exists ((r - low) / (high - low)). split; [|field; lra].
  split; apply Rmult_le_reg_r with (high - low); try lra; unfold Rdiv; rewrite Rmult_assoc, Rinv_l; lra.
Qed.
Lemma between_sound name new low high : justified (is_fresh new [Var name; low; high]) (fun g =>
  let width := minus high low in
  (Fact (variable new) Nonnegative :: Fact (minus (number 1) (variable new)) Nonnegative :: Fact width Nonnegative ::
   each_changed (substituted name (plus low (times width (variable new)))) g) ::
  definedness g low ++ definedness g high ++
  having g (minus (variable name) low) NONNEGATIVE ++ having g (minus high (variable name)) NONNEGATIVE).
Proof.
  intros g p F [R [L [H [Above Below]%Forall_app]%Forall_app]%Forall_app]%Forall_cons_iff G.
  pose proof (has_eval (definedness_sound L G)) as Low. pose proof (has_eval (definedness_sound H G)) as High.
  pose proof (proj1 (sign_nonnegative _) (having_sound Above G (minus_has (variable_has name) Low))).
  pose proof (proj1 (sign_nonnegative _) (having_sound Below G (minus_has High (variable_has name)))).
  destruct (share_between (eval p low) (eval p high) (p name)) as (t & T & E); [lra|].
  destruct (extended F G t) as (q & G' & Old & New & Kept). apply Kept in Low, High; [|cbn; auto..].
  pose proof (minus_has High Low) as Width. apply (R q).
  constructor; [apply (fact_holds Nonnegative New), T|].
  constructor; [apply (fact_holds Nonnegative (minus_has (whole_number_has 1) New)); cbn; lra|].
  constructor; [apply (fact_holds Nonnegative Width); cbn; lra|].
  apply (substituted_holds G'). rewrite Old, E. exact (plus_has Low (times_has Width New)).
Qed.
Definition Between name new low high := rule_of (between_sound name new low high).

Lemma warp_sound name new F : justified
  (fun g => is_fresh new [Var name] g && match F with Power k => negb (is_zero k) | _ => true end)
  (fun g => let changed := each_changed (substituted name (image_by F (variable new))) g in match F with
    | Exponentiation => changed :: having g (variable name) POSITIVE
    | Logarithm => [Fact (variable new) Positive :: changed]
    | Power k => (inequality (variable new) (is_negative k) :: changed) ::
      having g (variable name) (Signs false (negb (is_negative k)) true) end).
Proof.
  intros g p [Fresh K]%andb_prop R G. destruct F as [| |k]; apply Forall_cons_iff in R as [R S].
  - pose proof (proj1 (sign_positive _) (having_sound S G (variable_has name))) as P.
    destruct (extended Fresh G (ln (p name))) as (q & G' & Old & New & _).
    apply (R q), (substituted_holds G'). rewrite Old, <- (exp_ln _ P). exact (call_has Exp New I).
  - destruct (extended Fresh G (exp (p name))) as (q & G' & Old & New & _).
    apply (R q). constructor; [exact (fact_holds Positive New (exp_pos _))|].
    apply (substituted_holds G'). rewrite Old, <- (ln_exp (p name)). exact (call_has Log New (exp_pos _)).
  - destruct (is_zero_spec k) as [|N]; [easy|].
    destruct (having_sound S G (variable_has name)) as (Negative & Zero & _). cbn in *.
    assert (P : 0 <= p name) by (apply Rnot_lt_le; now intros ?%Negative).
    destruct (power_undone (p name) (/ Q2R k)) as [D E]; [now apply Rinv_neq_0_compat | exact P | |].
    { split; [intros ?%Zero | lra]. destruct (is_negative_spec k); [easy | left; apply Rinv_0_lt_compat; lra]. }
    rewrite Rinv_inv in D, E. destruct (extended Fresh G (power (p name) (/ Q2R k))) as (q & G' & Old & New & _).
    apply (R q). constructor; [|apply (substituted_holds G'); rewrite Old, <- E; exact (raised_has k New D)].
    apply (inequality_holds _ New); [now apply power_nonnegative|]. intros Strict. rewrite Strict in Zero.
    destruct P as [P|P%eq_sym%Zero]; [now apply power_positive | easy].
Qed.
Definition Warp name new F := rule_of (warp_sound name new F).

Definition turned '(sine, cosine) '(s, c) :=
  (plus (times s cosine) (times c sine), minus (times c cosine) (times s sine)).
(* The whole number k, up to 12, for which the term is k·unit·x plus one without x. *)
Definition frequency name unit u := match snd (coefficient [] (collect (mentions name) u)) with
  | [([(Var _, k)], c)] => match rational (over c unit) with
    | Some q => if Qeq_bool k 1 && is_whole q && (Z.abs (Qfloor q) <=? 12)%Z then Some (Qfloor q) else None
    | None => None end
  | _ => None end.
Definition on_circle name unit sine cosine atom e := match atom with
  | Call ((Sin | Cos) as g) u => option_map (fun k =>
    let rest := minus u (scaled (inject_Z k) (times unit (variable name))) in
    let (s, c) := Nat.iter (Z.abs_nat k) (turned (if (0 <=? k)%Z then sine else negated sine, cosine))
      (call Sin rest, call Cos rest) in
    raised match g with Sin => s | _ => c end e) (frequency name unit u)
  | _ => None end.

Local Lemma on_circle_holds {p g name unit sine cosine w} : Forall (holds p) g -> has p unit w ->
  has p sine (sin (w * p name)) -> has p cosine (cos (w * p name)) ->
  Forall (holds p) (each_changed (rewritten (on_circle name unit sine cosine)) g).
Proof.
  intros G U S C. apply (each_changed_holds G). intros u r. apply rewritten_has. clear u r.
  intros atom e v r E H. destruct atom as [| | | | | |h u]; try discriminate E. destruct H as [[[V%has_eval _] K] <-].
  unfold on_circle in E.
  destruct (frequency name unit u) as [k|]; [cbn [option_map] in E | now destruct h].
  pose proof (minus_has V (scaled_has (inject_Z k) (times_has U (variable_has name)))) as Rest.
  set (rest := minus _ _) in *. set (turn := if (0 <=? k)%Z then _ else _) in E. clearbody rest.
  assert (exists step, has p turn (sin step) /\ has p cosine (cos step) /\
    INR (Z.abs_nat k) * step = IZR k * (w * p name))
    as (step & S' & C' & Whole).
  { subst turn. rewrite INR_IZR_INZ, Zabs2Nat.id_abs.
    destruct (Z.leb_spec 0 k); [exists (w * p name) | exists (- (w * p name))].
    - now rewrite Z.abs_eq.
    - rewrite sin_neg, cos_neg, Z.abs_neq, opp_IZR by now apply Z.lt_le_incl.
      split; [now apply negated_has | split; [easy | ring]]. }
  unfold inject_Z in Rest. rewrite Q2R_integer, <- Whole in Rest.
  assert (Turned : forall i angle, has p rest angle -> let (s, c) :=
    Nat.iter i (turned (turn, cosine)) (call Sin rest, call Cos rest) in
    has p s (sin (angle + INR i * step)) /\ has p c (cos (angle + INR i * step))).
  { intros i angle A. induction i as [|i IH].
    - rewrite Rmult_0_l, Rplus_0_r. exact (conj (call_has Sin A I) (call_has Cos A I)).
    - rewrite S_INR, Rmult_plus_distr_r, Rmult_1_l, <- Rplus_assoc, sin_plus, (cos_plus _ step).
      change (Nat.iter (Datatypes.S i) ?F ?start) with (F (Nat.iter i F start)).
      destruct (Nat.iter i _ _) as [s c], IH as [Sine Cosine].
      exact (conj (plus_has (times_has Sine C') (times_has Cosine S'))
        (minus_has (times_has Cosine C') (times_has Sine S'))). }
  apply (Turned (Z.abs_nat k)) in Rest. replace (_ - _ + _) with (eval p u) in Rest by ring.
  destruct Nat.iter, Rest, h; inversion E; now apply raised_has.
Qed.
Local Lemma half_angle r : sin r = 0 /\ cos r = -1 \/ exists t, sin r = 2 * t / (1 + t * t) /\
  cos r = (1 - t * t) / (1 + t * t).
Proof.
  replace r with (2 * (r / 2)) by field. rewrite sin_2a, cos_2a. generalize (sin2_cos2 (r / 2)). unfold Rsqr.
  generalize (sin (r / 2)) (cos (r / 2)). intros s c E.
  destruct (Req_dec c 0) as [->|N]; [left; lra | right; exists (s / c)].
  replace (1 + s / c * (s / c)) with ((s * s + c * c) / (c * c)) by now field. rewrite E. split; now field.
Qed.
Lemma circle_sound name unit new : justified (is_fresh new [Var name; unit]) (fun g =>
  let t := variable new in let size := plus (number 1) (times t t) in
  let at_point sine cosine := each_changed (rewritten (on_circle name unit sine cosine)) g in
  at_point (number 0) (number (-1)) :: at_point (over (scaled 2 t) size) (over (minus (number 1) (times t t)) size) ::
  definedness g unit).
Proof.
  intros g p F [Pole [R D]%Forall_cons_iff]%Forall_cons_iff G. pose proof (has_eval (definedness_sound D G)) as U.
  destruct (half_angle (eval p unit * p name)) as [[S C] | (t & S & C)].
  - apply (Pole p), (on_circle_holds G U); [rewrite S | rewrite C]; apply whole_number_has.
  - destruct (extended F G t) as (q & G' & Old & New & Kept). apply Kept in U; [|now left].
    pose proof (plus_has (whole_number_has 1) (times_has New New)) as Size. pose proof (Rle_0_sqr t). unfold Rsqr in *.
    apply (R q), (on_circle_holds G' U); rewrite Old; [rewrite S | rewrite C]; (apply over_has; [|exact Size | lra]).
    + rewrite <- (Q2R_integer 2). now apply scaled_has.
    + exact (minus_has (whole_number_has 1) (times_has New New)).
Qed.
Definition Circle name unit new := rule_of (circle_sound name unit new).
