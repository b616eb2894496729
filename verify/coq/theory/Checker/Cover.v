(* The rule that covers a range with cells, and the careful enclosures of the prover's intervals.py that it needs. *)
From GdVerify Require Export Terms.
From GdVerify Require Import Factors Calculus Ranges Settle.
Import Range.

Module Careful.
Definition encloser := cell -> term -> range.
Definition is_valid (E : encloser) := forall p c u, lies p c -> defined p u -> inside (E c u) (eval p u).

Fixpoint names u later := match u with
  | Var name => name :: later | Add u v | Mul u v => names u (names v later)
  | Pow u _ | Call _ u => names u later | _ => later end.
Definition variables u := distinct Pos.eqb (names u []).
Definition is_bounded X := F.real (level (low X)) && F.real (level (high X)).

Lemma Forall_sorted {A} (P : A -> Prop) compare l : Forall P l -> Forall P (sorted compare l).
Proof.
  induction 1 as [|u l U _ IH]; [constructor|]. change (Forall P (inserted compare u (sorted compare l))).
  induction IH; cbn [inserted]; [|destruct compare]; auto.
Qed.
Lemma lies_moved p c name X r : lies p c -> inside X r -> lies (moved p name r) (with_range c name X).
Proof. intros L H other. unfold moved, with_range. now destruct Pos.eqb. Qed.

Section Enclosures.
Variable bits : Z.

Definition keeps c u s := if within (signs_of (plain 15 c u)) s then true else within (signs_of (plain bits c u)) s.
Lemma keeps_sound {p c u s} : keeps c u s = true -> lies p c -> defined p u -> sign_in s (eval p u).
Proof.
  intros K L D. revert K. unfold keeps.
  generalize (signs_sound (plain_sound 15 p c u L D)), (signs_sound (plain_sound bits p c u L D)).
  generalize (signs_of (plain 15 c u)), (signs_of (plain bits c u)). intros rough fine.
  destruct (within rough s) eqn:W; eauto using within_sound.
Qed.

Definition is_smooth c name u :=
  forallb (fun '(v, s) => keeps c v s) (conditions u) && forallb (fun v => keeps c v POSITIVE) (kinks name u).
Lemma is_smooth_sound {p c name u} : is_smooth c name u = true -> lies p c -> smooth p name u.
Proof.
  intros [C K]%andb_prop L. rewrite forallb_forall in C, K. split.
  - apply conditions_suffice. intros v s I%C. now apply (keeps_sound I).
  - apply Forall_forall. intros v I%K r [D <-]. destruct (keeps_sound I L D) as (N & Z & _).
    destruct (Rtotal_order (eval p v) 0) as [T|[T|T]]; [now apply N in T | now apply Z in T | easy].
Qed.

(** * The mean value theorem, from a point in the closure of a variable's range *)

Definition from_point (value : cell -> range) (slopes : range) (c : cell) name u origin :=
  let X := c name in
  if F.real origin && tighter (Edge (F.neg origin) true) (low X) && tighter (Edge origin true) (high X)
  then if is_smooth (with_range c name (hull X (exactly origin))) name u
    then add bits (value (with_range c name (exactly origin))) (mul bits slopes (sub bits X (exactly origin)))
    else everything
  else everything.

Lemma from_point_sound (E S : encloser) p c name u origin : is_valid E -> is_valid S -> lies p c ->
  inside (from_point (fun c => E c u) (S c (derivative name u)) c name u origin) (eval p u).
Proof.
  intros Value Slopes L. unfold from_point. destruct andb eqn:A; [|apply everything_sound].
  destruct is_smooth eqn:Smooth; [|apply everything_sound]. apply andb_prop in A as [[A Low]%andb_prop High].
  rewrite F.real_correct in A. destruct (F.toX origin) as [|o] eqn:O; [discriminate|].
  pose proof (exactly_sound _ _ O) as H.
  assert (B : forall r, o <= r <= p name \/ p name <= r <= o -> smooth (moved p name r) name u).
  { intros r B. apply (is_smooth_sound Smooth), lies_moved; auto. apply (hull_between _ _ _ _ _ (L name) H). lra. }
  assert (exists r, inside (c name) r /\ smooth (moved p name r) name u /\
    along p name u (p name) = along p name u o + along p name (derivative name u) r * (p name - o)) as (r & R & D & M).
  { destruct (L name) as [Lower Upper], (Rtotal_order o (p name)) as [T|[->|T]].
    2: { exists (p name). repeat split; auto; try apply B; lra. }
    all: destruct (MVT_cor2 (along p name u) (along p name (derivative name u)) _ _ T) as (r & M & R);
      [intros; apply derivative_sound, B; lra|]; exists r; (split; [split | split; [apply B|]; lra]).
    - apply (tighter_sound Low). unfold under. cbn [level is_open]. rewrite neg_value, O. cbn. lra.
    - apply (under_le _ _ _ Upper). lra.
    - apply (under_le _ _ _ Lower). lra.
    - apply (tighter_sound High). unfold under. cbn [level is_open]. rewrite O. cbn. lra. }
  unfold along in M. rewrite moved_back in M. rewrite M. apply add_sound, mul_sound, sub_sound; auto.
  - apply Value; [now apply lies_moved | apply B; lra].
  - apply Slopes; [|now apply derivative_sound]. intros other. unfold moved.
    now destruct (Pos.eqb_spec other name) as [->|].
Qed.

(* The mean value form, about the middle of each bounded variable in turn. *)
Fixpoint centred (slopes : encloser) names c u := match names with
  | [] => plain bits c u
  | name :: rest => from_point (fun c => centred slopes rest c u) (slopes c (derivative name u)) c name u
      (middle (c name)) end.
Definition mean_value slopes : encloser := fun c u =>
  match filter (fun name => is_bounded (c name)) (variables u) with [] => everything | l => centred slopes l c u end.
Lemma mean_value_sound S : is_valid S -> is_valid (mean_value S).
Proof.
  intros V. assert (C : forall l, is_valid (centred S l)).
  { induction l as [|name rest IH]; intros p c u L D;
      [now apply plain_sound | now apply (from_point_sound _ _ _ _ _ _ _ IH)]. }
  intros p c u L D. unfold mean_value. destruct filter; [apply everything_sound | now apply C].
Qed.

(** * Dominant monomials. A sum is divided by its largest monomial, so that ∞ − ∞ does not arise. *)

Section Dominance.
Variable ratio : encloser.
Variable c : cell.

Definition size X := sharpened true (wider (low X) (high X)).
Definition larger u v := if tighter (size (ratio c (over v u))) (size (ratio c (over u v))) then u else v.
Definition monomial_term (powers : monomial) := of_parts [(powers, 1%Q)].
(* Ties go to the first in the prover's order. *)
Definition earlier (u v : monomial * Q) :=
  let key part := Spelling.key (Spelling.named (Spelling.text depth) (fst part)) in
  Spelling.spelt_order (key u) (key v).
Definition largest u :=
  let nonzero '(powers, _) := monomial_term (filter (fun '(atom, _) => keeps c atom NONZERO) powers) in
  match map nonzero (sorted earlier (parts u)) with [] => number 1
  | v :: rest => fold_left (fun u v => if same u v then u else larger u v) rest v end.
Fixpoint divided_by v (l : polynomial) := match l with
  | [] => integer 0
  | (powers, k) :: rest =>
    add bits (mul bits (fraction bits k) (ratio c (over (monomial_term powers) v))) (divided_by v rest) end.

(* A term, and the range of what multiplies it. *)
Definition factored_out u := let v := largest u in
  if keeps c v NONZERO then (v, divided_by v (parts u)) else (number 1, everything).
Definition with_power '(atom, k) '(v, X) := match atom, Qden k with
  | Call Base w, 1%positive => let (w, Y) := factored_out w in (times (raised w k) v, mul bits (to_the bits k Y) X)
  | _, _ => (times (power_term atom k) v, X) end.
Definition by_dominance u := let (numerator, outside) := over_one_denominator u in
  let (v, X) := fold_right with_power (factored_out numerator) outside in mul bits (ratio c v) X.

Context {p : point} (Valid : is_valid ratio) (Lies : lies p c).
Definition splits '(v, X) r := exists s t, has p v s /\ inside X t /\ r = s * t.

Lemma ratio_sound {v s} : has p v s -> inside (ratio c v) s. Proof. intros [D <-]. now apply Valid. Qed.
Lemma largest_defined u : defined p (of_parts (parts u)) -> defined p (largest u).
Proof.
  unfold largest. set (nonzero := fun '(powers, _) => _). intros D.
  assert (A : Forall (defined p) (map nonzero (sorted earlier (parts u)))).
  { apply Forall_map, Forall_sorted.
    induction (parts u) as [|[powers k] rest IH]; constructor; destruct D as [[_ D] ?]; auto. repeat split. clear - D.
    induction powers as [|[atom e] rest IH]; cbn [filter]; auto. destruct D, keeps; [split|]; auto. }
  destruct A as [|v rest V A]; [apply (number_has 1)|]. revert v V. induction A; intros v V; auto. cbn [fold_left].
  apply IHA.
  unfold larger. destruct (same _ _); [|destruct (tighter _ _)]; assumption.
Qed.
Lemma factored_out_sound u r : has p u r ->
  exists s t, has p (fst (factored_out u)) s /\ s <> 0 /\ inside (snd (factored_out u)) t /\ r = s * t.
Proof.
  intros [D <-]%parts_has. pose proof (largest_defined _ D) as V. unfold factored_out. set (v := largest u) in *.
  clearbody v.
  destruct keeps eqn:K; cbn [fst snd].
  2: { exists (Q2R 1), (eval p (of_parts (parts u))). split; [apply number_has|].
       split; [|split; [apply everything_sound|]]; lra. }
  assert (N : eval p v <> 0) by now intros Z%(keeps_sound K Lies V).
  exists (eval p v), (eval p (of_parts (parts u)) / eval p v). do 2 (split; [easy|]). split; [|now field].
  induction (parts u) as [|[powers k] rest IH]; [apply (inside_eq _ _ _ (integer_sound 0)); cbn; lra|].
  destruct D as [[_ D] Rest]. assert (M : defined p (monomial_term powers)) by easy.
  eapply inside_eq; [apply add_sound, IH, Rest; apply mul_sound; [apply fraction_sound|]|].
  - exact (ratio_sound (over_has (conj M eq_refl) (conj V eq_refl) N)).
  - cbn [monomial_term of_parts eval]. rewrite RMicromega.Q2R_0, RMicromega.Q2R_1. now field.
Qed.
Lemma with_power_sound atom k state r : defined p (Pow atom k) -> splits state r ->
  splits (with_power (atom, k) state) (eval p (Pow atom k) * r).
Proof.
  destruct state as [v X]. intros D (s & t & V & T & ->).
  assert (General : splits (times (power_term atom k) v, X) (eval p (Pow atom k) * (s * t))).
  { eexists _, t. split; [exact (times_has (power_term_has (conj D eq_refl)) V) | split; [easy | ring]]. }
  destruct atom as [| | | | | |[] w]; try exact General. destruct k as [k []]; try exact General. clear General.
  destruct D as [[D _] [Zero _]]. destruct (factored_out_sound w _ (conj D eq_refl)) as (s' & t' & W & N & T' & E).
  cbn [with_power Qden eval applied] in *. destruct factored_out as [w' Y]. rewrite E in *.
  assert (whole (Q2R (k # 1))) by (exists k; apply Q2R_integer).
  eexists _, _. split; [refine (times_has (raised_has _ W _) V); now split|]. split.
  - apply mul_sound, T. apply to_the_sound, T'. split; auto. intros ->. apply Zero, Rmult_0_r.
  - rewrite power_mult by auto. ring.
Qed.
Lemma by_dominance_sound u : defined p u -> inside (by_dominance u) (eval p u).
Proof.
  intros D. destruct (over_one_denominator_has (conj D eq_refl)) as [[N O] <-]. unfold by_dominance.
  destruct over_one_denominator as [numerator outside]. cbn [fst snd eval] in *.
  assert (S : splits (fold_right with_power (factored_out numerator) outside) (eval p
    (of_powers outside) * eval p numerator)).
  { induction outside as [|[atom k] rest IH]; cbn [fold_right of_powers].
    - destruct (factored_out_sound _ _ (conj N eq_refl)) as (s & t & ? & _ & ? & ->), factored_out.
      exists s, t. do 2 (split; [easy|]). cbn. lra.
    - destruct O. change (eval p (Mul ?u ?v)) with (eval p u * eval p v). rewrite Rmult_assoc.
      auto using with_power_sound. }
  destruct fold_right as [v X], S as (s & t & V & T & E). rewrite Rmult_comm, E. auto using mul_sound, ratio_sound.
Qed.
End Dominance.

(* A product such as z·exp(−z) is 0·∞ on a tail. Where it is monotone, its value on a face bounds it. *)
Definition on_faces (E : encloser) : encloser := fun c u => fold_right (fun name X =>
  if (length (filter (mentions name) (atoms u)) <=? 1)%nat then X else
  let from := from_point (fun c => E c u) (by_dominance E c (derivative name u)) c name u in
  meet X (meet (from (F.neg (level (low (c name))))) (from (level (high (c name))))))
  everything (variables u).
Definition monotone (E : encloser) : encloser := fun c u =>
  let X := E c u in if is_bounded X then X else meet X (on_faces E c u).
Lemma monotone_sound E : is_valid E -> is_valid (monotone E).
Proof.
  intros V p c u L D. unfold monotone, on_faces. destruct is_bounded; auto. apply meet_sound; auto.
  assert (S : is_valid (by_dominance E)) by (intros ? ? ? ? ?; now apply by_dominance_sound).
  induction variables; cbn [fold_right]; [apply everything_sound|]. destruct Nat.leb; auto.
  repeat apply meet_sound; auto; now apply (from_point_sound _ _ _ _ _ _ _ V S).
Qed.

(** * The methods in turn, until the range is narrow enough *)

Definition reaches_a_limit X := if is_bounded X
  then tighter (less_than 0) (low X) && is_negative (low X) || tighter (less_than 0) (high X) && is_negative (high X)
  else true.
Definition is_settled X := is_bounded X && (is_negative (low X) || is_negative (high X)).
Definition improved (E : encloser) (suffices : range -> bool) c u X :=
  let count := length (filter (fun part => varies (of_powers (fst part))) (parts u)) in
  let slopes c v := match variables u with [_] => meet (E c v) (mean_value E c v) | _ => E c v end in
  let Y := if suffices X || (count <=? 1)%nat then X else meet X (mean_value slopes c u) in
  if suffices Y || is_settled Y || (length (names u []) <=? 1)%nat then Y
  else if existsb (fun name =>
    reaches_a_limit (c name)) (variables u) then meet Y (by_dominance (monotone E) c u) else Y.
Lemma improved_sound E suffices p c u X : is_valid E -> lies p c -> defined p u ->
  inside X (eval p u) -> inside (improved E suffices c u X) (eval p u).
Proof.
  intros V L D H. unfold improved. set (Y := if _ : bool then X else _).
  assert (inside Y (eval p u)).
  { unfold Y. destruct orb; auto. apply meet_sound, mean_value_sound; auto. intros ? ? ? ? ?.
    destruct variables as [|? []]; auto. apply meet_sound, mean_value_sound; auto. }
  clearbody Y. destruct orb; auto. destruct existsb; auto.
  apply meet_sound, by_dominance_sound; auto using monotone_sound.
Qed.

(* Improves the arguments of functions as well, to some depth. *)
Definition summed := fold_right (fun '(u, k) rest => plus (scaled k u) rest) (number 0).
Fixpoint nested depth : encloser := match depth with
  | O => plain bits
  | S depth => fun c => enclosure bits c (fun l => improved (nested depth) (fun _ => false) c (summed l)) end.
Lemma nested_sound depth : is_valid (nested depth).
Proof.
  induction depth as [|depth IH]; intros p c u L D; [now apply plain_sound|]. apply enclosure_sound; auto. intros l X C.
  assert (has p (summed l) (eval p (combination l))) as [? <-]; [|now apply improved_sound].
  induction l as [|[v k] rest IHl]; [apply number_has|]. destruct C as [[_ ?] ?].
  apply plus_has; [now apply scaled_has | now apply IHl].
Qed.

Definition fails_on depth c fact :=
  let suffices X := match says fact with
    | Positive => is_nonpositive (high X) | Nonnegative => is_negative (high X) | Whole => false end in
  suffices (improved (nested depth) suffices c (subject fact) (nested depth c (subject fact))).
Lemma fails_on_sound {depth p c fact} : fails_on depth c fact = true -> lies p c -> ~ holds p fact.
Proof.
  unfold fails_on. intros F L [D M]. set (X := improved _ _ _ _ _) in F.
  assert (inside X (eval p (subject fact))) as [_ H] by (apply improved_sound; auto using nested_sound;
    now apply nested_sound).
  destruct says; [apply (nonpositive_sound F) in H | apply (negative_sound F) in H | discriminate]; cbn in M; lra.
Qed.
End Enclosures.
End Careful.

(** * The rule *)

(* A cell is cut where a variable has some value, or one fact, counted from the last, fails throughout it. *)
Inductive cells := Cut (name : positive) (value : Q) (up_to beyond : cells) | Fails (place : nat) (bits : Z).

Fixpoint covered (g : goal) bounds these : bool := match these with
  | Cut name value up_to beyond =>
    if covered g (Bound name true (Num value) false :: bounds) up_to
    then covered g (Bound name false (Num value) true :: bounds) beyond else false
  | Fails place bits => match nth_error (rev g) place with
    | Some fact => let fails bits depth := Careful.fails_on bits depth (cell_within bits bounds) fact in
      if fails bits O then true else fails (2 * bits)%Z 2%nat
    | None => false end end.

Lemma covered_sound p g these :
  Forall (holds p) g -> forall bounds, Forall (obeys p) bounds -> covered g bounds these = false.
Proof.
  intros G. induction these as [name value up_to Low beyond High|place bits]; intros bounds B; cbn [covered].
  - destruct (Rle_dec (p name) (Q2R value)); [rewrite Low | rewrite High; [now destruct covered|]]; auto;
      constructor; auto; split; cbn; auto; lra.
  - destruct nth_error as [fact|] eqn:E; auto. apply nth_error_In, in_rev in E. rewrite Forall_forall in G.
    assert (F : forall bits depth, Careful.fails_on bits depth (cell_within bits bounds) fact = false);
      [|now rewrite !F].
    intros. apply not_true_is_false. intros F. apply (Careful.fails_on_sound _ F (cell_within_sound p _ _ B)). auto.
Qed.

Definition Cover (these : cells) : rule.
Proof.
  exists (fun g => if covered g (flat_map bounds_in g) these then Some [] else None).
  abstract (intros g l E _ p G; now rewrite (covered_sound p) in E by auto using bounds_obeyed).
Defined.
