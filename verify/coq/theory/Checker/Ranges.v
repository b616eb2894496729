(* Interval arithmetic with open and infinite ends, as in the prover's intervals.py.

   The numbers are Coq-Interval's floats over plain integers. An enclosure of a term speaks only of the points at which
   the term has a value. *)
From GdVerify Require Export Terms.
From GdVerify Require Import Powers Erf.
From Interval Require Specific_ops Specific_stdz Float_full.

Module Range.
Import Xreal Basic.
Module F := Specific_ops.SpecificFloat Specific_stdz.StdZRadix2.
Module I := Float_full.FloatIntervalFull F.

Lemma cmp_value u v : F.cmp u v = Xcmp (F.toX u) (F.toX v).
Proof. rewrite F.cmp_correct. destruct u, v; try reflexivity. now destruct (F.toX (_ _ _)). Qed.
Lemma neg_value u : F.toX (F.neg u) = Xneg (F.toX u). Proof. apply I.F'.neg_correct. Qed.

(** * An edge bounds a number from above. A range has one for the number and one for its negative. *)

Record edge := Edge { level : F.type; is_open : bool }.   (* infinite if the level is not a number *)
Definition beneath r b (strictly : bool) :=
  match b with Xnan => True | Xreal b => if strictly then r < b else r <= b end.
Definition under r e := beneath r (F.toX (level e)) (is_open e).
Record range := Range { low : edge; high : edge }.
Definition inside X r := under (- r) (low X) /\ under r (high X).

Definition infinite := Edge F.nan true.
Definition at_most k := Edge (F.fromZ k) false.
Definition less_than k := Edge (F.fromZ k) true.
Definition tighter e e' := match F.cmp (level e) (level e') with
  | Xlt => true | Xeq => implb (is_open e') (is_open e) | Xgt => false | Xund => negb (F.real (level e')) end.
Definition narrower e e' := if tighter e e' then e else e'.
Definition wider e e' := if tighter e e' then e' else e.
Definition is_nonpositive e := tighter e (at_most 0).
Definition is_negative e := tighter e (less_than 0).
Definition sharpened strictly e := Edge (level e) (strictly || is_open e).

Lemma under_whole r k o : under r (Edge (F.fromZ k) o) = if o then r < IZR k else r <= IZR k.
Proof. unfold under. cbn [level]. now rewrite F.fromZ_correct'. Qed.
Lemma tighter_spec r e e' : if tighter e e' then under r e -> under r e' else under r e' -> under r e.
Proof.
  unfold tighter, under. rewrite cmp_value, F.real_correct.
  destruct (F.toX (level e)) as [|u], (F.toX (level e')) as [|v]; cbn; auto.
  destruct (Raux.Rcompare_spec u v), (is_open e), (is_open e'); cbn; lra.
Qed.
Lemma tighter_sound {r e e'} : tighter e e' = true -> under r e -> under r e'.
Proof. intros T. generalize (tighter_spec r e e'). now rewrite T. Qed.
Lemma wider_sound r e e' : under r e \/ under r e' -> under r (wider e e').
Proof. unfold wider. generalize (tighter_spec r e e'). destruct tighter; tauto. Qed.
Lemma nonpositive_sound {r e} : is_nonpositive e = true -> under r e -> r <= 0.
Proof. intros T U%(tighter_sound T). unfold at_most in U. now rewrite under_whole in U. Qed.
Lemma negative_sound {r e} : is_negative e = true -> under r e -> r < 0.
Proof. intros T U%(tighter_sound T). unfold less_than in U. now rewrite under_whole in U. Qed.
Lemma under_le r s e : under s e -> r <= s -> under r e.
Proof. unfold under, beneath. destruct F.toX, is_open; auto; lra. Qed.
Lemma sharpened_sound (strictly : bool) r s e :
  under s e -> (if strictly then r < s else r <= s) -> under r (sharpened strictly e).
Proof. unfold under, beneath. cbn. destruct F.toX, strictly, is_open; cbn; auto; lra. Qed.
Lemma rounded_up r b o bits : beneath r b o -> beneath r (Xround F.radix rnd_UP bits b) o.
Proof.
  destruct b as [|b]; auto.
  assert (b <= round F.radix rnd_UP bits b); [|destruct o; cbn [Xround Xlift Xbind beneath]; lra].
  apply Generic_fmt.round_UP_pt, FLX.FLX_exp_valid. reflexivity.
Qed.

Definition everything := Range infinite infinite.
Definition positives := Range (less_than 0) infinite.
Definition nonnegatives := Range (at_most 0) infinite.
Definition between j k := Range (at_most (- j)) (at_most k).
Definition integer k := between k k.
Definition exactly u := Range (Edge (F.neg u) false) (Edge u false).
Definition middle X := F.midpoint (F.neg (level (low X))) (level (high X)).
Definition opposite X := Range (high X) (low X).
Definition meet X Y := Range (narrower (low X) (low Y)) (narrower (high X) (high Y)).
Definition hull X Y := Range (wider (low X) (low Y)) (wider (high X) (high Y)).
Definition subset X Y := tighter (low X) (low Y) && tighter (high X) (high Y).
Definition signs_of X := Signs (negb (is_nonpositive (low X)))
  (negb (is_negative (low X) || is_negative (high X))) (negb (is_nonpositive (high X))).

Ltac whole_ends := split; cbn [low high positives nonnegatives between]; unfold at_most, less_than;
  rewrite ?under_whole, ?opp_IZR; try exact Logic.I; try lra.
Lemma inside_eq X r s : inside X s -> r = s -> inside X r. Proof. congruence. Qed.
Lemma everything_sound r : inside everything r. Proof. now split. Qed.
Lemma positives_sound r : 0 < r -> inside positives r. Proof. whole_ends. Qed.
Lemma nonnegatives_spec r : inside nonnegatives r <-> 0 <= r.
Proof. split; [intros [L _]; apply (@nonpositive_sound _ (at_most 0) eq_refl) in L; lra | whole_ends]. Qed.
Lemma between_spec j k r : inside (between j k) r <-> IZR j <= r <= IZR k.
Proof. unfold inside, between, at_most. cbn [low high]. rewrite !under_whole, opp_IZR. lra. Qed.
Lemma integer_sound k : inside (integer k) (IZR k). Proof. apply between_spec. lra. Qed.
Lemma exactly_sound u r : F.toX u = Xreal r -> inside (exactly u) r.
Proof. intros E. split; unfold under; cbn [exactly low high level]; rewrite ?neg_value, E; cbn; lra. Qed.
Lemma opposite_sound X r : inside X r -> inside (opposite X) (- r).
Proof. intros []. split; cbn; now rewrite ?Ropp_involutive. Qed.
Lemma meet_sound X Y r : inside X r -> inside Y r -> inside (meet X Y) r.
Proof. intros [] []. split; cbn; unfold narrower; now destruct tighter. Qed.
Lemma hull_sound X Y r : inside X r \/ inside Y r -> inside (hull X Y) r.
Proof. unfold inside. split; apply wider_sound; tauto. Qed.
Lemma convex X u v r : inside X u -> inside X v -> u <= r <= v \/ v <= r <= u -> inside X r.
Proof.
  intros [A B] [C D] [|]; split;
    [apply (under_le _ _ _ A) | apply (under_le _ _ _ D) | apply (under_le _ _ _ C) | apply (under_le _ _ _ B)]; lra.
Qed.
Lemma hull_between X Y u v r : inside X u -> inside Y v -> u <= r <= v \/ v <= r <= u -> inside (hull X Y) r.
Proof. intros ? ?. apply convex; apply hull_sound; auto. Qed.
Lemma subset_sound {X Y r} : subset X Y = true -> inside X r -> inside Y r.
Proof. intros [L H]%andb_prop []. split; eauto using tighter_sound. Qed.
Lemma signs_sound {X r} : inside X r -> sign_in (signs_of X) r.
Proof.
  intros [L H]. repeat split; intros S; apply negb_true_iff, not_true_is_false;
    [intros T | intros [T|T]%orb_prop | intros T];
    [apply (nonpositive_sound T) in L | apply (negative_sound T) in L | apply (negative_sound T) in H
    | apply (nonpositive_sound T) in H]; lra.
Qed.

(* Encloses a function, from enclosures of it to the right of 0 and, mirrored, to the left. *)
Definition by_sign (right left : range -> range) X :=
  if is_nonpositive (low X) then right X else if is_nonpositive (high X) then left (opposite X)
  else hull (right (meet nonnegatives X)) (left (meet nonnegatives (opposite X))).
Lemma by_sign_sound right left X r s : inside X r -> (forall Y, 0 <= r -> inside Y r -> inside (right Y) s) ->
  (forall Y, 0 <= - r -> inside Y (- r) -> inside (left Y) s) -> inside (by_sign right left X) s.
Proof.
  intros H Right Left. pose proof (opposite_sound _ _ H) as O. unfold by_sign.
  destruct is_nonpositive eqn:A; [apply Right; auto; pose proof (nonpositive_sound A (proj1 H)); lra|].
  destruct (is_nonpositive (high X)) eqn:B; [apply Left; auto; pose proof (nonpositive_sound B (proj2 H)); lra|].
  apply hull_sound. destruct (Rle_dec 0 r); [left; apply Right | right; apply Left];
    try (apply meet_sound; auto; apply nonnegatives_spec); lra.
Qed.

(** * Arithmetic, which rounds outward *)

Section Arithmetic.
Variable bits : Z.

Definition edge_sum e e' := Edge (F.add_slow rnd_UP bits (level e) (level e')) (is_open e || is_open e').
Definition add X Y := Range (edge_sum (low X) (low Y)) (edge_sum (high X) (high Y)).
Definition sub X Y := add X (opposite Y).
(* Bounds the product of a number in X that is not negative and a number under e. *)
Definition edge_product X e :=
  if is_nonpositive e then Edge (F.mul rnd_UP bits (F.neg (level (low X))) (level e))
    (is_open (low X) && is_negative (Edge (level e) false) || is_open e && is_negative (low X))
  else if is_nonpositive (high X) then at_most 0
  else Edge (F.mul rnd_UP bits (level (high X)) (level e)) (is_open (high X) || is_open e).
Definition stretched Y X := Range (edge_product X (low Y)) (edge_product X (high Y)).
Definition mul X Y := by_sign (stretched Y) (stretched (opposite Y)) X.
Definition edge_inverse e := Edge (F.div rnd_UP bits (F.fromZ (-1)) (level e)) (is_open e).
Definition inverse X :=   (* of a positive number *)
  meet positives (Range (edge_inverse (high X)) (if is_nonpositive (low X) then edge_inverse (low X) else infinite)).
Definition div X Y := mul X (inverse Y).
Definition edge_fraction j k := Edge (F.div rnd_UP bits (F.fromZ j) (F.fromZ (Zpos k))) false.
Definition fraction q :=
  match q with k # 1 => integer k | j # k => Range (edge_fraction (- j) k) (edge_fraction j k) end.
Definition square := by_sign (fun X => mul X X) (fun X => mul X X).
Fixpoint repeated X k :=
  match k with xH => X | xO k => square (repeated X k) | xI k => mul X (square (repeated X k)) end.

Lemma add_sound X Y r s : inside X r -> inside Y s -> inside (add X Y) (r + s).
Proof.
  unfold inside, under. cbn [add edge_sum low high level is_open]. rewrite !F.add_slow_correct.
  intros [A B] [C D]. split; apply rounded_up; [clear B D | clear A C]; do 2 destruct F.toX; cbn in *; auto;
    do 2 destruct is_open; cbn; lra.
Qed.
Lemma sub_sound X Y r s : inside X r -> inside Y s -> inside (sub X Y) (r - s).
Proof. intros. now apply add_sound, opposite_sound. Qed.
Lemma sign_spec e o : tighter e (Edge (F.fromZ 0) o) =
  match F.toX (level e) with Xnan => false | Xreal b =>
    match Raux.Rcompare b 0 with Lt => true | Eq => implb o (is_open e) | Gt => false end end.
Proof. unfold tighter. rewrite cmp_value. destruct (F.toX (level e)); cbn; auto. now destruct Raux.Rcompare. Qed.
Lemma edge_product_sound X e r s : 0 <= r -> inside X r -> under s e -> under (r * s) (edge_product X e).
Proof.
  intros P [L H] U. unfold edge_product. destruct is_nonpositive eqn:A; [|destruct (is_nonpositive (high X)) eqn:B].
  - clear H. revert A L U. unfold under, is_nonpositive, is_negative, at_most, less_than. cbn [level is_open].
    rewrite F.mul_correct, neg_value, !sign_spec. cbn [level is_open]. intros. apply rounded_up.
    destruct (F.toX (level (low X))) as [|u], (F.toX (level e)) as [|v]; cbn in *; auto.
    destruct (Raux.Rcompare_spec v 0); try discriminate; destruct (is_open (low X)), (is_open e); cbn;
      try nra; destruct (Raux.Rcompare_spec u 0); nra.
  - apply (nonpositive_sound B) in H. unfold at_most. rewrite under_whole. replace r with 0; lra.
  - clear L. revert A B H U. unfold under, is_nonpositive, at_most. cbn [level is_open].
    rewrite F.mul_correct, !sign_spec. intros. apply rounded_up.
    destruct (F.toX (level (high X))) as [|u], (F.toX (level e)) as [|v]; cbn in *; auto.
    destruct (Raux.Rcompare_spec v 0), (Raux.Rcompare_spec u 0); try discriminate.
    destruct (is_open (high X)), (is_open e); cbn; try nra; destruct (Rle_dec s 0); nra.
Qed.
Lemma mul_sound X Y r s : inside X r -> inside Y s -> inside (mul X Y) (r * s).
Proof.
  assert (S : forall X Y r s, 0 <= r -> inside X r -> inside Y s -> inside (stretched Y X) (r * s)).
  { intros * ? ? []. split; rewrite ?Ropp_mult_distr_r; now apply edge_product_sound. }
  intros H ?. apply (by_sign_sound _ _ _ _ _ H); auto. rewrite <- Rmult_opp_opp. auto using opposite_sound.
Qed.
Lemma edge_inverse_sound r e :
  under r e -> (forall b, F.toX (level e) = Xreal b -> 0 <= r * b) -> r <> 0 -> under (- / r) (edge_inverse e).
Proof.
  unfold under. cbn [edge_inverse level is_open]. rewrite F.div_correct, F.fromZ_correct'. intros U S N.
  apply rounded_up.
  destruct F.toX as [|b]; cbn; auto. unfold Xdiv'. destruct (is_zero_spec b); cbn in *; auto. specialize (S b eq_refl).
  assert (0 < / (r * b)) by (destruct S as [|[]%eq_sym%Rmult_integral]; [now apply Rinv_0_lt_compat | easy..]).
  replace (-1 / b) with (- / r + (b - r) * / (r * b)) by now field. destruct is_open; nra.
Qed.
Lemma inverse_sound X r : 0 < r -> inside X r -> inside (inverse X) (/ r).
Proof.
  intros P [L H]. apply meet_sound; [now apply positives_sound, Rinv_0_lt_compat|]. split; cbn [low high].
  - apply edge_inverse_sound; auto; [|lra]. intros b E. unfold under in H. rewrite E in H.
    destruct is_open; cbn in H; nra.
  - destruct is_nonpositive eqn:A; [|easy]. replace (/ r) with (- / - r) by (field; lra).
    apply edge_inverse_sound; auto; [|lra]. intros b E. unfold is_nonpositive, at_most in A. rewrite sign_spec, E in A.
    destruct (Raux.Rcompare_spec b 0); [nra | nra | discriminate].
Qed.
Lemma div_sound X Y r s : 0 < s -> inside X r -> inside Y s -> inside (div X Y) (r / s).
Proof. intros. now apply mul_sound, inverse_sound. Qed.
Lemma fraction_sound q : inside (fraction q) (Q2R q).
Proof.
  assert (E : forall j k, under (IZR j * / IZR (Zpos k)) (edge_fraction j k)).
  { intros. unfold under. cbn [edge_fraction level is_open]. rewrite F.div_correct, !F.fromZ_correct'. apply rounded_up.
    cbn. unfold Xdiv'. destruct is_zero; cbn; [auto | apply Rle_refl]. }
  destruct q as [j k]. unfold Q2R. cbn [Qnum Qden].
  destruct k; try (split; [rewrite Ropp_mult_distr_l, <- opp_IZR|]; apply E).
  apply (inside_eq _ _ _ (integer_sound j)). lra.
Qed.
Lemma square_sound X r : inside X r -> inside (square X) (r * r).
Proof. intros H. apply (by_sign_sound _ _ _ _ _ H); intros; [|rewrite <- Rmult_opp_opp]; now apply mul_sound. Qed.
Lemma repeated_sound X r k : inside X r -> inside (repeated X k) (r ^ Pos.to_nat k).
Proof.
  intros H. induction k; cbn [repeated]; [rewrite Pos2Nat.inj_xI | rewrite Pos2Nat.inj_xO | now rewrite pow_1];
    cbn [Nat.mul pow]; rewrite Nat.add_0_r, pow_add; auto using mul_sound, square_sound.
Qed.
End Arithmetic.

Create HintDb ranges discriminated.
#[export] Hint Constants Opaque : ranges.
#[export] Hint Resolve everything_sound positives_sound integer_sound exactly_sound opposite_sound meet_sound add_sound
  sub_sound mul_sound inverse_sound div_sound fraction_sound square_sound : ranges.

(** * Increasing functions *)

(* The image of X under a function that increases on the domain and takes j to k, from enclosures at single points. *)
Definition image domain j k (at_point : F.type -> range) X :=
  let value u := if subset (exactly u) domain then match F.cmp u (F.fromZ j) with
    | Xeq => integer k
    | Xlt => meet (Range infinite (less_than k)) (at_point u)
    | Xgt => meet (Range (less_than (- k)) infinite) (at_point u)
    | Xund => everything end else everything in
  Range (sharpened (is_open (low X)) (low (value (F.neg (level (low X))))))
        (sharpened (is_open (high X)) (high (value (level (high X))))).

Lemma image_sound (D : R -> Prop) g domain j k at_point X r : inside X r -> D r -> D (IZR j) -> g (IZR j) = IZR k ->
  (forall s, inside domain s -> D s) -> (forall s t, D s -> D t -> s < t -> g s < g t) ->
  (forall u s, F.toX u = Xreal s -> D s -> inside (at_point u) (g s)) -> inside (image domain j k at_point X) (g r).
Proof.
  intros [L H] Dr Dj E Domain Rises Point. cbv beta delta [image]. set (value := fun u : F.type => _). cbv zeta.
  assert (V : forall u, value u = everything \/ exists s, F.toX u = Xreal s /\ D s /\ inside (value u) (g s)).
  { intros u. unfold value. destruct subset eqn:S; auto. rewrite cmp_value, F.fromZ_correct'.
    destruct (F.toX u) as [|s] eqn:U; auto. right. exists s.
    pose proof (Domain s (subset_sound S (exactly_sound _ _ U))).
    do 2 (split; auto). cbn [Xcmp]. destruct (Raux.Rcompare_spec s (IZR j)) as [C| ->|C];
      [|rewrite E; apply integer_sound|]; apply Rises in C; auto; apply meet_sound; auto; whole_ends. }
  assert (M : forall (o : bool) s t, D s -> D t -> (if o then s < t else s <= t) -> if o then g s < g t
  else g s <= g t).
  { intros [] s t ? ?; auto. intros [| ->]; auto with real. }
  unfold under in L, H. split; cbn [low high].
  - destruct (V (F.neg (level (low X)))) as [->|(s & U & Ds & [B _])]; [easy|]. apply (sharpened_sound _ _ _ _ B).
    rewrite neg_value in U. destruct (F.toX (level (low X))); [easy|]. injection U as <-.
    specialize (M (is_open (low X)) _ _ Ds Dr). destruct (is_open (low X)); cbn in L; lra.
  - destruct (V (level (high X))) as [->|(s & U & Ds & [_ B])]; [easy|]. apply (sharpened_sound _ _ _ _ B).
    rewrite U in H. now apply M.
Qed.

Lemma positives_spec r : inside positives r -> 0 < r.
Proof. intros [L _]. apply (@negative_sound _ (less_than 0) eq_refl) in L. lra. Qed.

Section Functions.
Variable bits : Z.
Local Infix "+'" := (add bits) (at level 50, left associativity).
Local Infix "-'" := (sub bits) (at level 50, left associativity).
Local Infix "*'" := (mul bits) (at level 40, left associativity).
Local Infix "/'" := (div bits) (at level 40, left associativity).

(* Below 16 bits no function is evaluated: signs and exact values such as exp 0 are all that is used. *)
Definition is_rough := (bits <? 16)%Z.
Definition numeric (compute : Z -> I.type) := if is_rough then everything else
  match compute bits with Float.Ibnd u v => Range (Edge (F.neg u) false) (Edge v false) | _ => everything end.
Definition closure X := Float.Ibnd (F.neg (level (low X))) (level (high X)).

Lemma numeric_sound compute r : Interval.contains (I.convert (compute bits)) (Xreal r) -> inside (numeric compute) r.
Proof.
  unfold numeric. destruct is_rough, compute as [|u v]; auto with ranges. intros [L H].
  split; unfold under; cbn [low high level is_open]; [rewrite neg_value|exact H].
  change (I.F.toX u) with (F.toX u) in L. destruct (F.toX u); cbn; lra.
Qed.
Lemma closure_sound X r : inside X r -> Interval.contains (I.convert (closure X)) (Xreal r).
Proof.
  unfold inside, under. intros [L H]. split; change I.F.toX with F.toX; [rewrite neg_value; clear H | clear L];
    destruct F.toX, is_open; cbn in *; lra.
Qed.

Definition pi := meet (between 3 4) (numeric I.pi).
Lemma pi_sound : inside pi PI.
Proof.
  apply meet_sound; [apply between_spec; pose proof PI_4; pose proof PI2_3_2; lra | apply numeric_sound, I.pi_correct].
Qed.

(* A sum takes time in proportion to the gap between two exponents, so exp is not evaluated beyond ±2¹⁷. *)
Definition tamed e := if tighter e (at_most 131072) then wider e (at_most (-131072)) else infinite.
Definition exponential X := meet positives
  (image everything 0 1 (fun u => numeric (fun bits => I.T.exp_fast bits u)) (Range (tamed (low X)) (tamed (high X)))).
Lemma exponential_sound X r : inside X r -> inside (exponential X) (exp r).
Proof.
  intros []. apply meet_sound; [apply positives_sound, exp_pos|].
  apply (image_sound (fun _ => True)); auto using exp_0, exp_increasing.
  - split; cbn [low high]; unfold tamed; (destruct tighter; [apply wider_sound; auto | easy]).
  - intros u s E _. apply numeric_sound. generalize (I.T.exp_fast_correct bits u). now rewrite E.
Qed.

Definition ln_at u := numeric (fun bits => I.T.ln_fast bits u).
Lemma ln_at_sound u s : F.toX u = Xreal s -> 0 < s -> inside (ln_at u) (ln s).
Proof.
  intros E P. apply numeric_sound. generalize (I.T.ln_fast_correct bits u). rewrite E. cbn [Xbind]. unfold Xln'.
  now destruct (is_positive_spec s); [|lra].
Qed.
Definition logarithm := image positives 1 0 ln_at.
Lemma logarithm_sound X r : 0 < r -> inside X r -> inside (logarithm X) (ln r).
Proof. intros. apply (image_sound (Rlt 0)); auto using ln_1, ln_increasing, ln_at_sound, positives_spec, Rlt_0_1. Qed.

(* ln (1 + w) lies between w/(1 + w) and w, which is all that there is to know of it near 0. *)
Definition logarithm_near_1 := image (Range (less_than 1) infinite) 0 0 (fun u =>
  let v := F.add_exact (F.fromZ 1) u in
  meet (hull (exactly u /' exactly v) (exactly u)) (if (F.mag u <? - bits)%Z then everything else ln_at v)).
Lemma logarithm_near_1_sound X r : 0 < 1 + r -> inside X r -> inside (logarithm_near_1 X) (ln (1 + r)).
Proof.
  intros P H. apply (image_sound (fun s => 0 < 1 + s) (fun s => ln (1 + s))); auto; try lra.
  - rewrite Rplus_0_r. apply ln_1.
  - intros s [L _]. cbn [low] in L. unfold less_than in L. rewrite under_whole in L. lra.
  - intros. apply ln_increasing; lra.
  - intros u s E S.
    assert (V : F.toX (F.add_exact (F.fromZ 1) u) = Xreal (1 + s)) by now rewrite F.add_exact_correct, E.
    apply meet_sound; [|destruct Z.ltb; auto using ln_at_sound with ranges].
    apply (hull_between _ _ (s / (1 + s)) s); auto with ranges. left.
    pose proof (exp_ineq1_le (ln (1 + s))) as A. pose proof (exp_ineq1_le (- ln (1 + s))) as B.
    rewrite exp_Ropp in B. rewrite exp_ln in A, B by auto. replace (s / (1 + s)) with (1 - / (1 + s)) by (field; lra).
    lra.
Qed.

Hint Resolve pi_sound exponential_sound logarithm_sound : ranges.

(** * Powers *)

Definition root k X := if Pos.eqb k 1 then X else image nonnegatives 1 1 (fun u =>
  if is_nonpositive (Edge u false) then integer 0 else meet positives
    (if Pos.eqb k 2 then numeric (fun bits => I.sqrt bits (closure (exactly u)))
     else exponential (fraction bits (1 # k) *' ln_at u))) X.
Lemma root_sound k X r : 0 <= r -> inside X r -> inside (root k X) (power r (Q2R (1 # k))).
Proof.
  assert (K : 0 < Q2R (1 # k)) by (apply Rdiv_lt_0_compat; apply IZR_lt; reflexivity).
  intros P H. unfold root. destruct (Pos.eqb_spec k 1) as [->|_].
  { apply (inside_eq _ _ _ H). rewrite Q2R_integer. apply power_1. }
  apply (image_sound (Rle 0) (fun s => power s (Q2R (1 # k)))); auto; try lra.
  - apply power_of_1.
  - apply nonnegatives_spec.
  - auto using power_lt.
  - intros u s E S. unfold is_nonpositive, at_most. rewrite sign_spec. cbn [level]. rewrite E.
    destruct (Raux.Rcompare_spec s 0) as [| ->|]; [lra | rewrite power_of_0 by lra; apply integer_sound |].
    rewrite power_exp by auto. apply meet_sound; [apply positives_sound, exp_pos|].
    destruct (Pos.eqb_spec k 2) as [->|_]; [|auto using ln_at_sound with ranges].
    replace (Q2R (1 # 2)) with (/ 2) by lra. fold (Rpower s (/ 2)). rewrite Rpower_sqrt by auto.
    apply numeric_sound, (I.sqrt_correct _ _ (Xreal s)), closure_sound, exactly_sound, E.
Qed.

Definition power_of_size q X := match Qnum q with
  | Z0 => integer 1
  | Zpos j => repeated bits (root (Qden q) X) j
  | Zneg j => inverse bits (repeated bits (root (Qden q) X) j) end.
Lemma power_of_size_sound q X r :
  0 <= r -> (r = 0 -> 0 <= Q2R q) -> inside X r -> inside (power_of_size q X) (power r (Q2R q)).
Proof.
  destruct q as [j k]. intros P D H%(root_sound k); auto. unfold power_of_size. cbn [Qnum Qden].
  assert (K : 0 < Q2R (1 # k)) by (apply Rdiv_lt_0_compat; apply IZR_lt; reflexivity).
  replace (Q2R (j # k)) with (IZR j * Q2R (1 # k)) in * by (unfold Q2R; cbn; ring). set (c := Q2R (1 # k)) in *.
  rewrite Rmult_comm, <- power_power, power_whole by (auto; split; lra).
  destruct j as [|j|j]; [apply integer_sound | now apply repeated_sound |].
  assert (IZR (Zneg j) < 0) by now apply IZR_lt.
  apply inverse_sound, repeated_sound, H. apply pow_lt, power_positive.
  destruct P as [| <-]; [|specialize (D eq_refl)]; nra.
Qed.

Definition to_the q X := let (k, rest) := Z.div_eucl (Qnum q) (Zpos (Qden q)) in
  if (rest =? 0)%Z then if (k =? 1)%Z then X else
    by_sign (power_of_size q) (fun Y => if Z.even k then power_of_size q Y else opposite (power_of_size q Y)) X
  else power_of_size q (meet nonnegatives X).
Lemma to_the_sound q X r : power_domain r (Q2R q) -> inside X r -> inside (to_the q X) (power r (Q2R q)).
Proof.
  intros [D W] H. unfold to_the. pose proof (Zdiv.Z_div_mod (Qnum q) (Zpos (Qden q)) eq_refl) as E.
  destruct Z.div_eucl as [k rest], E as [E B]. assert (N : IZR (Zpos (Qden q)) <> 0) by now apply not_0_IZR.
  destruct (Z.eqb_spec rest 0) as [->|Z].
  - assert (K : Q2R q = IZR k) by (unfold Q2R; rewrite E, Z.add_0_r, mult_IZR; now field).
    destruct (Z.eqb_spec k 1) as [->|_]; [now rewrite K, power_1|].
    apply (by_sign_sound _ _ _ _ _ H); [auto using power_of_size_sound|].
    intros Y P HY%(power_of_size_sound q); try lra.
    rewrite K, power_whole in *. rewrite <- (Ropp_involutive r), powerRZ_opp.
    destruct Z.even; [|apply opposite_sound in HY]; apply (inside_eq _ _ _ HY); lra.
  - assert (0 <= r); [|apply power_of_size_sound, meet_sound; auto; now apply nonnegatives_spec].
    apply Rnot_lt_le. intros [j J]%W. assert (Qnum q = Zpos (Qden q) * j)%Z; [|destruct (Z_le_gt_dec j k); nia].
    apply eq_IZR. rewrite mult_IZR, <- J. unfold Q2R. now field.
Qed.

Definition square_root X := root 2 (meet nonnegatives X).
Lemma square_root_sound X r : 0 <= r -> inside X r -> inside (square_root X) (sqrt r).
Proof.
  intros P H. apply (inside_eq _ _ (power r (Q2R (1 # 2)))); [apply root_sound, meet_sound; auto;
    now apply nonnegatives_spec|].
  replace (Q2R (1 # 2)) with (/ 2) by lra. now rewrite power_half.
Qed.

(** * Trigonometric functions *)

Definition angles := let quarter := pi *' fraction bits (1 # 2) in hull (opposite quarter) quarter.
Lemma angles_sound r : - (PI / 2) <= r <= PI / 2 -> inside angles r.
Proof. intros. apply (hull_between _ _ (- (PI * Q2R (1 # 2))) (PI * Q2R (1 # 2))); auto with ranges. lra. Qed.

Definition arctangent X := meet angles (image everything 0 0 (fun u => numeric (fun bits => I.T.atan_fast bits u)) X).
Lemma arctangent_sound X r : inside X r -> inside (arctangent X) (atan r).
Proof.
  intros H. apply meet_sound.
  - apply angles_sound. pose proof (atan_bound r). lra.
  - apply (image_sound (fun _ => True)); auto using atan_0, atan_increasing.
    intros u s E _. apply numeric_sound. generalize (I.T.atan_fast_correct bits u). now rewrite E.
Qed.

Definition arcsine X := meet angles (image (between (-1) 1) 0 0 (fun u =>
  integer 2 *' arctangent (exactly u /' (integer 1 +' square_root (integer 1 -' square bits (exactly u))))) X).
Lemma half_angle s : -1 <= s <= 1 -> asin s = 2 * atan (s / (1 + sqrt (1 - s * s))).
Proof.
  intros B. fold (Rsqr s). rewrite <- cos_asin by auto. rewrite <- (sin_asin s) at 2 by auto.
  pose proof (asin_bound s). pose proof PI_RGT_0. replace (asin s) with (2 * (asin s / 2)) by lra.
  assert (0 < cos (asin s / 2)) by (apply cos_gt_0; lra). rewrite <- (atan_tan (asin s / 2)) at 1 by lra.
  do 2 f_equal. rewrite sin_2a, cos_2a_cos. unfold tan. field. nra.
Qed.
Lemma arcsine_sound X r : -1 <= r <= 1 -> inside X r -> inside (arcsine X) (asin r).
Proof.
  intros B H. apply meet_sound; [apply angles_sound, asin_bound|].
  apply (image_sound (fun s => -1 <= s <= 1)); auto using asin_0; try lra.
  - apply between_spec.
  - intros s t S T L. apply sin_increasing_0; try apply asin_bound. now rewrite !sin_asin.
  - intros u s E S. rewrite half_angle by auto. assert (0 <= 1 - s * s) by nra.
    assert (0 < 1 + sqrt (1 - s * s)) by (pose proof (sqrt_pos (1 - s * s)); lra).
    auto 9 using arctangent_sound, square_root_sound with ranges.
Qed.

(* Coq-Interval's sine and cosine are tight within a turn of 0, so whole turns are taken out first. *)
Definition whole_part X := match level (high X) with Specific_ops.Float j k => Z.shiftl j k | _ => 0%Z end.
Definition turns X := whole_part (exactly (middle X) /' (integer 2 *' pi) +' fraction bits (1 # 2)).
Definition wave (g : Z -> I.type -> I.type) X :=
  meet (between (-1) 1) (numeric (fun bits => g bits (closure (X -' integer 2 *' (integer (turns X) *' pi))))).
Lemma wave_sound g h X r : (forall Y s, Interval.contains (I.convert Y) (Xreal s) ->
    Interval.contains (I.convert (g bits Y)) (Xreal (h s))) ->
  -1 <= h r <= 1 -> (forall t, sin t = 0 -> h (r - 2 * t) = h r) -> inside X r -> inside (wave g X) (h r).
Proof.
  intros G B Period H. apply meet_sound; [now apply between_spec|].
  rewrite <- (Period (IZR (turns X) * PI)) by (apply sin_eq_0_1; eauto).
  apply numeric_sound, G, closure_sound. auto with ranges.
Qed.
(* Between −π and π the sine has the sign of its argument. *)
Definition sign_edge e := if is_negative e then less_than 0 else if is_nonpositive e then at_most 0 else infinite.
Definition sine_edge e e' := if is_negative (high (Range infinite e' -' pi)) then sign_edge e else infinite.
Definition sine_sign X := Range (sine_edge (low X) (high X)) (sine_edge (high X) (low X)).
Lemma sine_sign_sound X r : inside X r -> inside (sine_sign X) (sin r).
Proof.
  assert (E : forall e e' s, under s e -> under (- s) e' -> under (sin s) (sine_edge e e')).
  { intros e e' s U U'. unfold sine_edge, sign_edge, less_than, at_most. destruct is_negative eqn:A; [|easy].
    assert (- s - PI < 0) by (apply (negative_sound A), sub_sound; [now split | apply pi_sound]).
    destruct (is_negative e) eqn:B; [|destruct is_nonpositive eqn:C; [|easy]]; rewrite under_whole.
    - apply sin_lt_0_var; [lra | apply (negative_sound B U)].
    - destruct (nonpositive_sound C U) as [| ->]; [left; apply sin_lt_0_var; lra | rewrite sin_0; lra]. }
  intros []. split; [rewrite <- sin_neg|]; apply E; now rewrite ?Ropp_involutive.
Qed.
Definition sine X := meet (sine_sign X) (wave I.sin X).
Definition cosine X :=
  meet (integer 1 -' integer 2 *' square bits (sine_sign (X *' fraction bits (1 # 2)))) (wave I.cos X).
Lemma sine_sound X r : inside X r -> inside (sine X) (sin r).
Proof.
  intros H. apply meet_sound; [now apply sine_sign_sound|]. apply wave_sound; auto using SIN_bound.
  - intros Y s. apply (I.sin_correct bits Y (Xreal s)).
  - intros t E. rewrite sin_minus, sin_2a, cos_2a_sin, E. ring.
Qed.
Lemma cosine_sound X r : inside X r -> inside (cosine X) (cos r).
Proof.
  intros H. apply meet_sound; [|apply wave_sound; auto using COS_bound].
  - replace r with (2 * (r * Q2R (1 # 2))) by lra. rewrite cos_2a_sin, Rmult_assoc.
    auto 9 using sine_sign_sound with ranges.
  - intros Y s. apply (I.cos_correct bits Y (Xreal s)).
  - intros t E. rewrite cos_minus, sin_2a, cos_2a_sin, E. ring.
Qed.

(** * The error function, by its series near 0 and by the bounds on its tail beyond *)

(* The total is the sum of k terms, and the next one is the numerator over 2k + 1. *)
Fixpoint series (fuel : nat) fine least factor k numerator total :=
  let next := add fine total (div fine numerator (integer (2 * k + 1))) in
  match fuel with O => everything | S fuel =>
    if (F.mag (level (high numerator)) <? least)%Z then hull total next else
    series fuel fine least factor (k + 1)%Z (div fine (mul fine numerator factor) (integer (k + 1))) next end.
Lemma series_sound s fuel fine least factor : 0 <= s -> inside factor (- (s * s)) -> forall k numerator total,
  inside numerator ((-1) ^ k * s ^ (2 * k + 1) / INR (Factorial.fact k)) -> inside total (erf_series k s) ->
  inside (series fuel fine least factor (Z.of_nat k) numerator total) (sqrt PI / 2 * erf s).
Proof.
  intros P H. induction fuel as [|fuel IH]; intros k numerator total N T; cbn [series]; [apply everything_sound|].
  pose proof (INR_fact_neq_0 k). pose proof (pos_INR k). set (next := add _ total _).
  assert (Next : inside next (erf_series (S k) s)).
  { apply add_sound; auto. eapply inside_eq; [apply div_sound; [|exact N|apply integer_sound]|];
      rewrite ?plus_INR, ?mult_INR, plus_IZR, mult_IZR, <- INR_IZR_INZ; [|cbn [INR]; field]; lra. }
  destruct Z.ltb.
  - apply (hull_between _ _ _ _ _ T Next). pose proof (erf_alternates k s P) as A.
    pose proof (erf_alternates (S k) s P) as B.
    cbn [pow] in B. assert ((-1) ^ k <> 0) by (apply pow_nonzero; lra).
    destruct (Rtotal_order ((-1) ^ k) 0) as [|[|]]; [right | easy | left]; clear - A B H3; nra.
  - replace (Z.of_nat k + 1)%Z with (Z.of_nat (S k)) by lia. apply IH; auto.
    eapply inside_eq; [apply div_sound; [|apply mul_sound; eassumption|apply integer_sound]|]; rewrite <- INR_IZR_INZ.
    + rewrite S_INR. lra.
    + replace (2 * S k + 1)%nat with (S (S (2 * k + 1))) by lia. rewrite fact_simpl, mult_INR, S_INR. cbn [pow]. field.
      lra.
Qed.

Definition erf_right X := let squared := square (2 * bits) X in
  if is_negative (high (integer (2 * bits) -' integer 3 *' squared)) && is_negative (low X)
  then integer 1 -' exponential (opposite squared) /' square_root pi
    *' hull (X /' (squared +' fraction bits (1 # 2))) (integer 1 /' X)
  else let fine := (bits + 4 + 2 * whole_part squared)%Z in   (* terms as large as exp X² cancel *)
    series (Z.to_nat (4 * bits)) fine (Z.min 0 (F.mag (level (high X))) - bits) (opposite squared) 0 X (integer 0)
    *' integer 2 /' square_root pi.
Lemma erf_right_sound X s : 0 <= s -> inside X s -> inside (erf_right X) (erf s).
Proof.
  intros P H. pose proof (sqrt_lt_R0 _ PI_RGT_0). pose proof (square_root_sound _ _ (Rlt_le _ _ PI_RGT_0) pi_sound).
  unfold erf_right. destruct andb eqn:A.
  - apply andb_prop in A as [_ A]. assert (S : 0 < s) by (pose proof (negative_sound A (proj1 H)); lra).
    replace (erf s) with (1 - exp (- (s * s)) / sqrt PI * (sqrt PI * exp (s ^ 2) * (1 - erf s))).
    2: { replace (s ^ 2) with (s * s) by ring. rewrite exp_Ropp. field. pose proof (exp_pos (s * s)). lra. }
    apply sub_sound, mul_sound; auto with ranges. assert (0 < s * s + Q2R (1 # 2)) by nra.
    apply (hull_between _ _ (s / (s * s + Q2R (1 # 2))) (1 / s)); auto with ranges.
    replace (Q2R (1 # 2)) with (1 / 2) by lra. pose proof (erf_tail s S). lra.
  - replace (erf s) with (sqrt PI / 2 * erf s * 2 / sqrt PI) by (field; lra).
    apply div_sound; auto. apply mul_sound, integer_sound. apply series_sound with (k := O); auto with ranges.
    + apply (inside_eq _ _ _ H). cbn. lra.
    + apply integer_sound.
Qed.
Definition error_function X := meet (Range (less_than 1) (less_than 1)) (image everything 0 0 (fun u =>
  if is_rough then everything else by_sign erf_right (fun Y => opposite (erf_right Y)) (exactly u)) X).
Lemma error_function_sound X r : inside X r -> inside (error_function X) (erf r).
Proof.
  intros H. apply meet_sound; [pose proof (erf_bounds r); whole_ends|].
  apply (image_sound (fun _ => True)); auto using erf_0, erf_increasing. intros u s E _.
  destruct is_rough; [apply everything_sound|]. apply by_sign_sound with s; auto using erf_right_sound with ranges.
  intros. rewrite <- (Ropp_involutive s), erf_odd. auto using erf_right_sound with ranges.
Qed.

Definition applied_to g := match g with
  | Base => fun X => X | Exp => exponential | Log => logarithm | Sin => sine | Cos => cosine
  | Atan => arctangent | Asin => arcsine | Erf => error_function end.
Lemma applied_to_sound g X r : domain g r -> inside X r -> inside (applied_to g X) (applied g r).
Proof.
  destruct g; cbn [applied applied_to domain]; intros; [easy | apply exponential_sound | apply logarithm_sound
    | apply sine_sound | apply cosine_sound | apply arctangent_sound | apply arcsine_sound
      | apply error_function_sound]; easy.
Qed.

(** * Terms on a cell, which gives each variable a range *)

Definition cell := positive -> range.
Definition lies (p : point) (c : cell) := forall name, inside (c name) (p name).
Definition with_range (c : cell) name X : cell := fun other => if Pos.eqb other name then X else c other.
Definition combination := fold_right (fun '(u, k) rest => Add (Mul (Num k) u) rest) (Num 0).

Section Terms.
Variable c : cell.
Variable narrowed : list (term * Q) -> range -> range.   (* may improve the enclosure of a function's argument *)

(* Encloses u times the exponential of a combination of terms, so that a monomial's exponentials are gathered. *)
Fixpoint gathering u exponent (E : range) : range :=
  let enclosed v := gathering v [] (integer 0) in
  let argument v := narrowed [(v, 1%Q)] (enclosed v) in
  let finished X := match exponent with [] => X | _ => X *' exponential (narrowed exponent E) end in
  match u with
  | Mul v rest => let otherwise _ := enclosed v *' gathering rest exponent E in match v with
    | Pow (Call Exp w) k => gathering rest ((w, k) :: exponent) (fraction bits k *' enclosed w +' E)
    | _ => otherwise tt end
  | Num q => finished (fraction bits q)
  | Var name => finished (c name)
  | Pi => finished pi
  | Add v w => finished (enclosed v +' enclosed w)
  | Pow v k => finished (to_the k (enclosed v))
  | Call g v => let otherwise _ := applied_to g (argument v) in finished match v with
    | Add one w => if same (Call g one) (Call Log (Mul (Num 1) (Num 1))) then logarithm_near_1 (argument w)
    else otherwise tt
    | _ => otherwise tt end end.
Definition enclosure u := gathering u [] (integer 0).

Lemma enclosure_sound p u : lies p c ->
  (forall l X, defined p (combination l) -> inside X (eval p (combination l)) ->
    inside (narrowed l X) (eval p (combination l))) ->
  defined p u -> inside (enclosure u) (eval p u).
Proof.
  intros Lies Narrowed.
  pose (Sound u := forall l E, defined p (combination l) -> inside E (eval p (combination l)) -> defined p u ->
    inside (gathering u l E) (eval p u * exp (eval p (combination l)))).
  assert (Alone : forall u, Sound u -> defined p u -> inside (enclosure u) (eval p u)).
  { intros v S D. assert (Z : eval p (combination []) = 0) by (cbn; lra).
    rewrite <- (Rmult_1_r (eval p v)), <- exp_0, <- Z at 1. apply S; [easy | rewrite Z; apply integer_sound | easy]. }
  assert (Argument : forall u, Sound u -> defined p u -> inside (narrowed [(u, 1%Q)] (enclosure u)) (eval p u)).
  { intros v S D. assert (E : eval p v = eval p (combination [(v, 1%Q)])) by (cbn; lra).
    rewrite E. apply Narrowed; [easy | rewrite <- E; auto]. }
  assert (Finished : forall l E X r, defined p (combination l) -> inside E (eval p (combination l)) -> inside X r ->
    inside match l with [] => X | _ => X *' exponential (narrowed l E) end (r * exp (eval p (combination l)))).
  { intros [|] E X r ? ? H; [|auto with ranges]. cbn. now rewrite RMicromega.Q2R_0, exp_0, Rmult_1_r. }
  enough (Sound u /\ match u with Add _ v | Call _ v | Pow (Call _ v) _ => Sound v | _ => True end) by now apply Alone.
  induction u as [q|name| |u [U _] v [V _]|u [U Inner] v [V _]|u [U Inner] k|g u [U Inner]];
    (split; [intros l E L H D; cbn [defined eval] in D |- * | auto]).
  - apply Finished; auto using fraction_sound.
  - now apply Finished.
  - apply Finished; auto using pi_sound.
  - destruct D. apply Finished, add_sound; auto; now apply Alone.
  - destruct D as [D ?].
    assert (General : inside (enclosure u *' gathering v l E) (eval p u * eval p v * exp (eval p (combination l))))
      by (rewrite Rmult_assoc; auto with ranges).
    destruct u as [| | | | |[| | | | | |[] w] k|]; try exact General. destruct D as [[D _] _].
    apply (inside_eq _ _ (eval p v * exp (eval p (combination ((w, k) :: l))))).
    + apply V; [easy | apply add_sound, H; apply mul_sound, Alone; auto using fraction_sound | easy].
    + cbn [combination fold_right eval applied]. rewrite power_exp, ln_exp, exp_plus by apply exp_pos.
      fold combination. ring.
  - destruct D. apply Finished, to_the_sound; auto. now apply Alone.
  - now destruct u.
  - destruct D as [D G]. pose proof (applied_to_sound g _ _ G (Argument u U D)) as General. apply Finished; auto.
    destruct u as [| | |one w| | |]; try exact General. destruct same eqn:S; [|exact General].
    apply same_sound in S as [= -> ->]. destruct D as [_ D]. cbn [eval applied domain] in G |- *.
    replace (Q2R 1 * Q2R 1) with 1 in G |- * by lra. now apply logarithm_near_1_sound, Argument.
Qed.
End Terms.

Definition plain c := enclosure c (fun _ X => X).
Lemma plain_sound p c u : lies p c -> defined p u -> inside (plain c u) (eval p u).
Proof. intros. now apply enclosure_sound. Qed.
End Functions.
End Range.

(** * Bounds on variables *)

Import Range.
Inductive bound := Bound (name : positive) (is_upper : bool) (value : term) (is_strict : bool).
Definition obeys (p : point) '(Bound name is_upper value is_strict) := defined p value /\
  meets (if is_strict then Positive else Nonnegative) (if is_upper then eval p value - p name
  else p name - eval p value).

Fixpoint cell_within bits bounds : cell := match bounds with
  | [] => fun _ => everything
  | Bound name is_upper value is_strict :: rest =>
    let (X, c) := (plain bits (fun _ => everything) value, cell_within bits rest) in
    with_range c name (meet (c name)
      (if is_upper then Range infinite (sharpened is_strict (high X))
      else Range (sharpened is_strict (low X)) infinite)) end.
Lemma cell_within_sound p bits bounds : Forall (obeys p) bounds -> lies p (cell_within bits bounds).
Proof.
  induction 1 as [|[name is_upper value is_strict] rest [D M] _ IH]; intros other; [apply everything_sound|].
  cbn [cell_within]. unfold with_range. destruct (Pos.eqb_spec other name) as [->|]; auto. apply meet_sound; auto.
  destruct (plain_sound bits p (fun _ => everything) value (fun _ => everything_sound _) D) as [L H].
  destruct is_upper; split; try exact Logic.I; (eapply sharpened_sound; [eassumption|]); destruct is_strict; cbn in M;
    lra.
Qed.

(* The signs that a plain enclosure leaves a term within the bounds. Below 16 bits it evaluates no function. *)
Definition enclosed_signs bits bounds u :=
  signs_of (plain bits (cell_within bits (filter (fun '(Bound name _ _ _) => mentions name u) bounds)) u).
Lemma enclosed_signs_sound bits {p bounds u r} :
  Forall (obeys p) bounds -> has p u r -> sign_in (enclosed_signs bits bounds u) r.
Proof.
  intros B [D <-]. apply signs_sound, plain_sound; auto. apply cell_within_sound. revert B.
  apply incl_Forall, incl_filter.
Qed.

Fixpoint encloses_at precisions bounds u s := match precisions with
  | [] => false
  | bits :: rest => let found := enclosed_signs bits bounds u in
    if within found s then true
    else if within found (Signs (negb (may_be_negative s)) (negb (may_be_zero s)) (negb (may_be_positive s))) then false
    else encloses_at rest bounds u s end.
Fixpoint varies u := match u with
  | Var _ => true | Add u v | Mul u v => if varies u then true else varies v
  | Pow u _ | Call _ u => varies u | _ => false end.

(* Whether plain enclosures, at rising precision, leave the term only these signs within the bounds. *)
Definition encloses bounds u s := encloses_at ([15; 24; 64; 140; 270] ++ if varies u then [] else [800])%Z bounds u s.
Lemma encloses_sound {p bounds u s r} :
  encloses bounds u s = true -> Forall (obeys p) bounds -> has p u r -> sign_in s r.
Proof.
  unfold encloses. intros E B H. induction (_ ++ _) as [|bits rest IH]; [discriminate|]. cbn [encloses_at] in E.
  destruct within eqn:W; [exact (within_sound _ _ _ W (enclosed_signs_sound bits B H))|].
  now destruct (within _ (Signs _ _ _)); [|apply IH].
Qed.
