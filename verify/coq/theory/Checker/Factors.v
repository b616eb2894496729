(* Common denominators and factors, as in the prover's algebra.py. Factors of polynomials are proposed. *)
From GdVerify Require Export Algebra.
Local Set Bullet Behavior "Strict Subproofs".   (* Loading Coquelicot turns bullets off. *)

(** * One denominator *)

(* An atom's exponent, and the other powers. *)
Fixpoint exponent atom (powers : monomial) : Q * monomial := match powers with
  | [] => (0%Q, [])
  | (other, e) :: rest =>
    if same other atom then (e, rest) else let (k, rest) := exponent atom rest in (k, (other, e) :: rest) end.
Definition smaller p q := if Qle_bool p q then p else q.
(* Take the least power of an atom out of a sum. *)
Definition taken_out (state : polynomial * monomial) atom :=
  let (l, outside) := state in
  let rows := map (fun '(powers, c) => (exponent atom powers, c)) l in
  let k := match map (fun row => fst (fst row)) rows with [] => 0%Q | e :: rest => fold_right smaller e rest end in
  if is_zero k then state
    else (map (fun '(e, rest, c) => ((atom, qplus e (- k)) :: rest, c)) rows, (atom, k) :: outside).
Definition atoms u := distinct same (map fst (flat_map fst (parts u))).
(* Multiplying out a base can bring up denominators from inside it. *)
Fixpoint cleared fuel u : term * monomial := match fuel with
  | O => (u, [])
  | S fuel => match fold_left taken_out (atoms u) (parts u, []) with
    | (_, []) => (u, [])
    | (l, common) => let (v, outside) := cleared fuel (total (map (fun '(powers, c) => scaled c (product powers)) l)) in
      (v, common ++ outside) end end.
Definition over_one_denominator := cleared 8.

(** * Factors *)

Definition factors := (Q * list (term * Q))%type.
Definition as_product (F : factors) := fold_right (fun '(v, k) rest => Mul (Pow v k) rest) (Num (fst F)) (snd F).
Definition recombined (F : factors) := fold_left (fun u '(v, k) => times u (raised v k)) (snd F) (number (fst F)).

(* For each polynomial that splits, its factors, each as often as it occurs. *)
Definition hint := list (list term).

Definition is_defined_with u v := let known := conditions u in
  forallb (fun '(w, s) => existsb (fun '(other, t) => if within t s then same other w else false) known) (conditions v).
Definition first_coefficient u := match parts u with (_, c) :: _ => c | [] => 1%Q end.
Fixpoint polynomial_factors (proposals : list (term * list term)) u : factors := match proposals with
  | [] => let c := pivot u in (c, [(scaled (/ c) u, 1%Q)])
  | (v, l) :: rest => let c := lowest (first_coefficient u / first_coefficient v) in
    if if same (scaled c v) u then forallb (is_defined_with u) l else false
    then (c, map (fun v => (v, 1%Q)) l) else polynomial_factors rest u end.

Definition with_power (inner : term -> factors) '(atom, e) '((c, found) : factors) : factors :=
  let plain := (c, (opened atom, e) :: found) in match atom, is_whole e with
  | Call Base v, true => if rational v then plain else
    let (b, l) := inner v in (qtimes c (b ^ Qfloor e), each_times e l ++ found)
  | _, _ => plain end.
Fixpoint factoring proposals fuel u : factors := match fuel with
  | O => (1%Q, [(u, 1%Q)])
  | S fuel => let (v, outside) := over_one_denominator u in
    let F := match rational v with Some c => (c, []) | None => polynomial_factors proposals v end in
    if is_zero (fst F) then (0%Q, []) else fold_right (with_power (factoring proposals fuel)) F outside end.
Definition factors_of (h : hint) u : factors :=
  let (c, l) := factoring (map (fun l => (multiply l, l)) h) depth u in
  (c, by_text (fun w => text (fst w)) (gathered order l)).

(* With no hint, the prover left the term as it was. *)
Definition cancelled (h : option hint) u := match h with Some h => recombined (factors_of h u) | None => u end.

(** * Whole numbers *)

Fixpoint is_whole_valued (g : goal) u := match u with
  | Num q => is_whole q
  | Var name => among (Fact (variable name) Whole) g
  | Add u v | Mul u v => is_whole_valued g u && is_whole_valued g v
  | Pow u k => is_whole k && is_positive k && is_whole_valued g u
  | _ => false end.

(** * Laws *)

Section Laws.
Context {p : point}.
Local Lemma exponent_has atom powers r : defined p atom -> monomial_has p powers r -> let (e, rest) :=
  exponent atom powers in
  power_domain (eval p atom) (Q2R e) /\ exists s, monomial_has p rest s /\ r = power (eval p atom) (Q2R e) * s.
Proof.
  intros D. induction 1 as [|other e l r t V H IH]; cbn [exponent].
  - rewrite Q2R_integer, power_0. split; [now apply domain_natural | exists 1; split; [constructor | ring]].
  - destruct same eqn:E; [apply same_sound in E as ->; destruct V as [[_ ?] <-]; eauto|].
    destruct exponent, IH as (? & s & ? & ->). split; [easy|]. exists (r * s). split; [now constructor | ring].
Qed.
Local Lemma smallest (P : Q -> Prop) e l : Forall P (e :: l) ->
  let k := fold_right smaller e l in P k /\ Forall (fun e => Q2R k <= Q2R e) (e :: l).
Proof.
  intros [E F]%Forall_cons_iff. induction F as [|q l ? _ [? IH]]; [split; [easy | constructor; [now right | easy]]|].
  cbn [fold_right]. set (k := fold_right smaller e l) in *.
  assert (P (smaller q k) /\ Q2R (smaller q k) <= Q2R q /\ Q2R (smaller q k) <= Q2R k) as (? & ? & L).
  { unfold smaller. destruct Qle_bool eqn:C; [apply Qle_bool_iff, Qle_Rle in C; auto using Rle_refl|].
    repeat split; [easy | | now right]. apply Qle_Rle, Qlt_le_weak, Qnot_le_lt. rewrite <- Qle_bool_iff. now rewrite C.
    }
  apply (Forall_impl _ (fun e => Rle_trans _ _ (Q2R e) L)), Forall_cons_iff in IH as []. auto.
Qed.
Local Definition state_has (state : polynomial * monomial) r :=
  exists s t, polynomial_has p (fst state) s /\ monomial_has p (snd state) t /\ r = s * t.
Local Lemma taken_out_has state atom r : defined p atom -> state_has state r -> state_has (taken_out state atom) r.
Proof.
  intros D S. destruct state as [l outside]. unfold taken_out. set (rows := map _ l). set (es := map _ rows).
  pose proof S as (s & t & L & O & ->). cbn [fst snd] in *.
  assert (F : Forall (fun e => power_domain (eval p atom) (Q2R e)) es).
  { clear S. subst es rows. induction L as [|? ? ? ? ? (? & M%(exponent_has _ _ _ D) & _)]; constructor; [|easy].
    cbn. now destruct exponent. }
  destruct es as [|e rest] eqn:E; [exact S|]. apply smallest in F as [K F]. set (k := fold_right _ _ _) in *.
  destruct is_zero; [exact S|]. rewrite <- E in F. clearbody k. clear S E. subst es rows. set (new := map _ _).
  enough (exists s', polynomial_has p new s' /\ s = s' * power (eval p atom) (Q2R k)) as (s' & ? & ->).
  { exists s', (power (eval p atom) (Q2R k) * t). split; [easy | split; [constructor; [now split | easy] | ring]]. }
  subst new. induction L as [|powers c l ? ? (? & M%(exponent_has _ _ _ D) & ->) _ IH];
    [exists 0; split; [constructor | ring]|].
  cbn [map] in *. destruct exponent as [j others], M as (J & s' & M & ->).
  apply Forall_cons_iff in F as [Least (t' & T & ->)%IH].
  destruct (power_minus _ _ _ J K Least) as [Dom ->]. cbn [fst] in *.
  assert (Q : Q2R j - Q2R k = Q2R (qplus j (- k))) by now rewrite Q2R_qplus, Q2R_opp. rewrite Q in *.
  eexists. split; [constructor; [|exact T]; eexists; split; [|easy]; constructor;
    [exact (Pow_has _ (has_eval D) Dom) | exact M] | ring].
Qed.
Local Lemma atoms_defined u r : has p u r -> Forall (defined p) (atoms u).
Proof.
  intros H%polynomial_of. apply Forall_forall. intros atom. unfold atoms. rewrite (in_distinct _ _ _ same_sound).
  revert atom. apply Forall_forall, Forall_map, Forall_flat_map.
  induction H as [|? ? ? ? ? (? & M & _)]; constructor; [|easy]. clear - M.
  induction M as [|? ? ? ? ? [[] _]]; now constructor.
Qed.
Local Lemma cleared_has fuel : forall u r, has p u r ->
  exists s t, has p (fst (cleared fuel u)) s /\ monomial_has p (snd (cleared fuel u)) t /\ r = s * t.
Proof.
  assert (Kept : forall u r, has p u r -> exists s t, has p u s /\ monomial_has p [] t /\ r = s * t)
    by (intros u r H; exists r, 1; split; [easy | split; [constructor | ring]]).
  induction fuel as [|fuel IH]; [exact Kept|]. intros u r H. cbn [cleared].
  assert (S : state_has (parts u, []) r) by (destruct (Kept _ _ H) as (s & t & ?%polynomial_of & ?); now exists s, t).
  assert (state_has (fold_left taken_out (atoms u) (parts u, [])) r) as (s & t & L & M & E).
  { revert S. generalize (parts u, @nil (term * Q)).
    induction (atoms_defined _ _ H); cbn [fold_left]; auto using taken_out_has. }
  destruct fold_left as [l [|w common]]; [now apply Kept|]. cbn [fst snd] in L, M. set (v := total _).
  destruct (IH v s) as (s' & t' & ? & ? & ->).
  - apply total_sum. clear - L. induction L as [|? ? ? ? ? (? & ?%of_powers_has & ->)]; [apply integer_has|].
    apply Add_has; [now apply scaled_has, product_has | easy].
  - destruct cleared. exists s', (t * t'). split; [easy | split; [now apply (combines_both monomials) | subst; ring]].
Qed.
Lemma over_one_denominator_has {u r} : has p u r ->
  has p (Mul (fst (over_one_denominator u)) (of_powers (snd (over_one_denominator u)))) r.
Proof. intros (s & t & ? & ?%of_powers_has & ->)%(cleared_has 8). now apply Mul_has. Qed.

Local Definition factors_have (F : factors) := part_has p (snd F) (fst F).
Local Lemma as_product_has F r : has p (as_product F) r <-> factors_have F r.
Proof.
  destruct F as [c l]. assert (E : (defined p (as_product (c, l)) <-> defined p (of_powers l)) /\
    eval p (as_product (c, l)) = Q2R c * eval p (of_powers l)).
  { unfold as_product. induction l as [|[] l [D E]]; cbn in *; rewrite ?Q2R_integer, ?E; (split; [tauto | ring]). }
  unfold has. destruct E as [-> ->]. split.
  - intros [D%has_eval%of_powers_has <-]. now exists (eval p (of_powers l)).
  - now intros (s & [? <-]%of_powers_has & ->).
Qed.
Local Lemma sole_factor c u r : has p u r -> factors_have (c, [(u, 1%Q)]) (Q2R c * r).
Proof. exists r. split; [now apply one_power, Pow_1_has | easy]. Qed.
Local Lemma defined_with u v : is_defined_with u v = true -> defined p u -> defined p v.
Proof.
  intros W D. apply conditions_suffice. intros w s I _.
  apply (proj1 (forallb_forall _ _) W), existsb_exists in I as ([] & I & E).
  destruct within eqn:S; [|easy]. apply same_sound in E as ->. apply (within_sound _ _ _ S), (conditions_hold D I).
Qed.
Local Lemma polynomial_factors_have h u r : has p u r ->
  factors_have (polynomial_factors (map (fun l => (multiply l, l)) h) u) r.
Proof.
  intros H. induction h as [|l h IH]; cbn [map polynomial_factors].
  - up_to_equality; [apply sole_factor, scaled_has, H | rewrite Q2R_inverse; field; apply pivot_nonzero].
  - generalize (lowest (first_coefficient u / first_coefficient (multiply l))). intros c.
    destruct same eqn:E; [|exact IH]. destruct forallb eqn:F; [clear IH | exact IH]. apply same_sound in E.
    assert (exists s, has p (fold_right Mul (Num 1) l) s /\ monomial_has p (map (fun v => (v, 1%Q)) l) s)
      as (s & S & M).
    { clear E. induction l as [|v l IH]; [exists 1; split; [apply integer_has | constructor]|].
      apply andb_prop in F as [V (s & ? & ?)%IH]. apply defined_with, has_eval in V; [|apply H].
      exists (eval p v * s). split; [now apply Mul_has | constructor; [now apply Pow_1_has | easy]]. }
    exists s. split; [exact M|]. apply (has_unique H). rewrite <- E at 1. now apply scaled_has, multiply_product.
Qed.
Local Lemma factoring_has h fuel : forall u r, has p u r ->
  factors_have (factoring (map (fun l => (multiply l, l)) h) fuel u) r.
Proof.
  induction fuel as [|fuel IH]; intros u r H; [up_to_equality; [apply sole_factor, H | lra]|].
  cbn [factoring]. apply (cleared_has 8) in H as (s & t & V & M & ->). fold over_one_denominator in V, M.
  destruct over_one_denominator as [v outside]. cbn [fst snd] in V, M.
  set (F := match rational v with Some _ => _ | None => _ end).
  assert (S : factors_have F s).
  { subst F. destruct (rational v) eqn:E; [|now apply polynomial_factors_have].
    exists 1. split; [constructor | rewrite Rmult_1_r; exact (rational_has E V)]. }
  clearbody F. destruct (is_zero_spec (fst F)) as [Z|_].
  { destruct S as (? & _ & ->). exists 1. split; [constructor | rewrite Z; cbn; lra]. }
  induction M as [|atom e l ? t [[A E] <-] _ IHl]; [now rewrite Rmult_1_r|]. cbn [fold_right].
  destruct fold_right as [c found], IHl as (t' & T & Q). cbn [fst snd] in T, Q. unfold with_power.
  assert (Plain : factors_have (c, (opened atom, e) :: found) (s * (eval p (Pow atom e) * t))).
  { eexists. split; [constructor; [exact (Pow_has _ (opened_has (has_eval A)) E) | exact T]|].
    cbn [fst eval]. rewrite (Rmult_comm _ t), <- Rmult_assoc, Q. ring. }
  destruct atom as [| | | | | |[] w]; try exact Plain. destruct (is_whole_spec e) as [W|]; [|exact Plain].
  destruct (rational w); [exact Plain | clear Plain]. specialize (IH w _ (has_eval (proj1 A))).
  destruct factoring as [b inner], IH as (z & Z & E'). cbn [fst snd eval applied] in *. rewrite E' in *.
  apply domain_mult in E as [_ E]; [|auto]. exists (power z (Q2R e) * t'). split.
  - apply (combines_both monomials); [apply monomial_raised; auto | exact T].
  - cbn [fst]. rewrite Q2R_qtimes, Q2R_power, <- whole_floor, power_mult, (Rmult_comm _ t), <- Rmult_assoc, Q by auto.
    ring.
Qed.

Lemma factors_of_has h {u r} : has p u r -> has p (as_product (factors_of h u)) r.
Proof.
  intros (s & M & ->)%(factoring_has h depth). apply as_product_has. unfold factors_of. destruct factoring.
  exists s. split; [|easy].
  now apply (combines_permuted monomials _ _ (by_text_permutes _ _)), (combines_gathered monomials).
Qed.
Lemma recombined_has {F r} : has p (as_product F) r -> has p (recombined F) r.
Proof.
  intros (s & M & ->)%as_product_has. unfold recombined. generalize (@number_has p (fst F)).
  generalize (number (fst F)) (Q2R (fst F)).
  induction M as [|v k l ? t [[V K] <-] _ IH]; intros u r U; [now rewrite Rmult_1_r|].
  rewrite <- Rmult_assoc. apply IH, (times_has U), (raised_has _ (has_eval V) K).
Qed.
Lemma cancelled_has h {u r} : has p u r -> has p (cancelled h u) r.
Proof. destruct h; [|easy]. intros. now apply recombined_has, factors_of_has. Qed.

Lemma whole_valued {g u} : is_whole_valued g u = true -> Forall (holds p) g -> holds p (Fact u Whole).
Proof.
  intros W G. unfold holds. induction u; cbn [is_whole_valued subject says meets defined eval] in *; try discriminate.
  - now destruct (is_whole_spec q).
  - apply (among_sound p) in W as [_ W]; [|exact G]. split; [easy|]. now rewrite <- (proj2 (variable_has name)).
  - apply andb_prop in W as [[]%IHu1 []%IHu2]. auto using whole_plus.
  - apply andb_prop in W as [[]%IHu1 []%IHu2]. auto using whole_mult.
  - destruct (is_whole_spec k) as [[j E]|], (is_positive_spec k) as [P|]; try discriminate.
    destruct (IHu W) as [D [i ->]].
    rewrite E in *. apply lt_IZR in P. split; [auto using domain_natural, Z.lt_le_incl|].
    destruct j; try easy. rewrite power_whole, <- Zpower_pos_powerRZ. apply whole_IZR.
Qed.
End Laws.
