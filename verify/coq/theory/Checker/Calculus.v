(* Terms as functions of one variable: their continuity, their derivatives, and their limits at the end of a range. *)
From Coq Require Import FunctionalExtensionality.
From GdVerify Require Export Analysis Algebra.

Definition along p name u r := eval (moved p name r) u.

Lemma moved_here p name r : moved p name r name = r. Proof. unfold moved. now rewrite Pos.eqb_refl. Qed.
Lemma moved_twice p name r s : moved (moved p name r) name s = moved p name s.
Proof. extensionality other. unfold moved. now destruct Pos.eqb. Qed.
Lemma moved_back p name : moved p name (p name) = p.
Proof. extensionality other. unfold moved. now destruct (Pos.eqb_spec other name) as [->|]. Qed.
Lemma has_unmentioned {p name u r} s : mentions name u = false -> has p u r -> has (moved p name s) u r.
Proof. intros M. unfold has. now destruct (unmentioned name s p u M) as [-> ->]. Qed.
Lemma has_value {p u} : defined p u -> has p u (eval p u). Proof. now split. Qed.
Lemma has_equal {p u r s} : has p u r -> r = s -> has p u s. Proof. now intros ? <-. Qed.
Definition above_zero (strict : bool) r := if strict then 0 < r else 0 <= r.
Lemma inequality_iff {p u r} strict : has p u r -> holds p (inequality u strict) <-> above_zero strict r.
Proof. intros [D <-]. unfold holds. destruct strict; cbn; tauto. Qed.
Lemma holds_unmentioned p name s fact :
  mentions name (subject fact) = false -> holds p fact -> holds (moved p name s) fact.
Proof. intros M. unfold holds. now destruct (unmentioned name s p _ M) as [-> ->]. Qed.
Lemma positive_sign {r} : sign_in POSITIVE r -> 0 < r.
Proof. intros (N & Z & _). destruct (Rtotal_order r 0) as [?%N|[?%Z|]]; easy. Qed.

(* Finds the value of a term that is built by the algebra's operations, and leaves their conditions. *)
Ltac compose := repeat lazymatch goal with
  | |- has _ (number _) _ => apply number_has     | |- has _ (variable _) _ => apply variable_has
  | |- has _ (plus _ _) _ => eapply plus_has      | |- has _ (minus _ _) _ => eapply minus_has
  | |- has _ (times _ _) _ => eapply times_has    | |- has _ (over _ _) _ => eapply over_has
  | |- has _ (negated _) _ => eapply negated_has  | |- has _ (scaled _ _) _ => eapply scaled_has
  | |- has _ (raised _ _) _ => eapply raised_has  | |- has _ (call _ _) _ => eapply call_has
  | |- has _ (opened Pi) _ => apply (opened_has (u := Pi) (r := PI) (conj I eq_refl))
  | |- has _ _ _ => eassumption end.
Ltac valued := eapply has_equal; [compose|].

Theorem along_continuous p name u r : defined (moved p name r) u -> continuity_pt (along p name u) r.
Proof.
  unfold along. induction u; cbn [defined eval]; intros D; try now apply continuity_pt_const.
  - unfold moved. destruct Pos.eqb; [apply derivable_continuous, derivable_id | now apply continuity_pt_const].
  - apply continuity_pt_plus; tauto.
  - apply continuity_pt_mult; tauto.
  - apply (continuity_pt_comp _ (fun z => power z _) _ (IHu (proj1 D))), power_continuous, D.
  - apply (continuity_pt_comp _ _ _ (IHu (proj1 D))), applied_continuous, D.
Qed.

(** * Derivatives, as in the prover's calculus.py *)

Local Definition outer_derivative g u := match g with
  | Base => number 1
  | Exp => opened (Call Exp u)
  | Log => raised u (-1)
  | Sin => call Cos u
  | Cos => negated (call Sin u)
  | Atan => raised (plus (number 1) (times u u)) (-1)
  | Asin => raised (minus (number 1) (times u u)) (-1 # 2)
  | Erf => times (times (number 2) (call Exp (times (negated u) u))) (raised (opened Pi) (-1 # 2)) end.

(* Cofactors are a coefficient and a monomial. A term that joins them stays whole, unless it is a product. *)
Local Fixpoint joined u (others : Q * monomial) : Q * monomial := match u with
  | Num q => (qtimes q (fst others), snd others)
  | Mul u v => joined u (joined v others)
  | Pow atom k => (fst others, (atom, k) :: snd others)
  | _ => (fst others, (u, 1%Q) :: snd others) end.
Local Definition amid (others : Q * monomial) u := scaled (fst others) (times (product (snd others)) u).

(* The derivative of u, times its cofactors. The prover multiplies those first, and the result's form depends on it. *)
Local Fixpoint derivative_amid name u others : term :=
  if mentions name u then match u with
    | Add u v => plus (derivative_amid name u others) (derivative_amid name v others)
    | Mul u v => plus (derivative_amid name u (joined v others)) (derivative_amid name v (joined u others))
    | Pow u k => amid (joined (Mul (Num k) (Pow u (lowest (k - 1)))) others) (derivative_amid name u (1%Q, []))
    | Call g u => amid others (times (outer_derivative g u) (derivative_amid name u (1%Q, [])))
    | _ => amid others (number 1) end
  else number 0.
Definition derivative name u := derivative_amid name u (1%Q, []).

(* Where a term has a value, it is smooth if these are positive: what is under a root, and 1 ± the argument of asin. *)
Definition is_kinked atom k :=
  match atom, k with Call Exp _, _ | _, Zneg _ # _ | _, Zpos _ # 1 => false | _, _ => true end.
Fixpoint kinks name u : list term := if mentions name u then match u with
    | Add u v | Mul u v => kinks name u ++ kinks name v
    | Pow u k => (if is_kinked u k then [opened u] else []) ++ kinks name u
    | Call g u => match g with Asin => [plus (number 1) u; minus (number 1) u] | _ => [] end ++ kinks name u
    | _ => [] end
  else [].
Definition positive_at p v := forall r, has p v r -> 0 < r.
Definition smooth p name u := defined p u /\ Forall (positive_at p) (kinks name u).

Section Sound.
Context {p : point}.
Local Definition worth (others : Q * monomial) := has p (Mul (Num (fst others)) (of_powers (snd others))).
Local Lemma worth_one : worth (1%Q, []) 1. Proof. split; cbn; rewrite ?Q2R_integer; auto; lra. Qed.
Local Lemma joined_worth u : forall others c, defined p u -> worth others c -> worth (joined u others) (eval p u * c).
Proof.
  assert (W : forall v others c, defined p v -> worth others c ->
    worth (fst others, (v, 1%Q) :: snd others) (eval p v * c)).
  { intros v others c D [[_ E] <-]. split; cbn [fst snd of_powers defined eval]; rewrite Q2R_integer.
    - repeat split; auto; [lra | now exists 1%Z].
    - rewrite power_1. ring. }
  induction u; intros others c D H; try now apply W.
  - destruct H as [[_ E] <-]. split; cbn [joined fst snd defined eval]; auto. rewrite Q2R_qtimes. ring.
  - cbn [eval]. rewrite Rmult_assoc. apply IHu1, IHu2; auto; apply D.
  - destruct H as [[_ E] <-]. split; [exact (conj I (conj D E)) | cbn [joined fst snd of_powers eval]; ring].
Qed.
Local Lemma amid_has others u c r : worth others c -> has p u r -> has p (amid others u) (c * r).
Proof. intros [[_ E%has_value%product_has] <-] H. unfold amid. valued. cbn [eval]. ring. Qed.

Local Lemma outer_has g u r :
  has p u r -> domain g r -> (g = Asin -> -1 < r < 1) -> has p (outer_derivative g u) (slope g r).
Proof.
  pose proof PI_RGT_0. intros U D A.
  destruct g; cbn [outer_derivative slope domain] in *; try specialize (A eq_refl);
    [| destruct U as [? <-]; now apply opened_has | ..]; valued;
    try exact I; try apply domain_positive;
    rewrite ?power_reciprocal_root; rewrite ?Q2R_integer, ?power_inverse; auto; nra.
Qed.
Local Lemma unkinked u k : is_kinked u k = false -> power_domain (eval p u) (Q2R k) -> eval p u = 0 ->
  exists i, Q2R k = INR (S i).
Proof.
  intros K [D _] Z. specialize (D Z). assert (is_kinked Pi k = false) as C.
  { destruct u as [| | | | | |[] v]; auto. pose proof (exp_pos (eval p v)). cbn in Z. lra. }
  destruct k as [[|i|i] j]; [discriminate | destruct j; try discriminate |].
  - destruct (Pos2Nat.is_succ i) as [l E]. exists l. now rewrite <- E, Q2R_integer, INR_IZR_INZ, positive_nat_Z.
  - rewrite <- (Q2R_integer 0) in D. now apply Rle_Qle in D.
Qed.
End Sound.

Local Lemma amid_sound p name r u : smooth (moved p name r) name u -> exists l, derivable_pt_lim (along p name u) r l /\
  forall others c, @worth (moved p name r) others c -> has (moved p name r) (derivative_amid name u others) (c * l).
Proof.
  assert (C : forall v, mentions name v = false -> derivable_pt_lim (along p name v) r 0).
  { intros v M. replace (along p name v) with (fun _ : R => eval p v); [apply derivable_pt_lim_const|].
    extensionality s. symmetry. now apply unmentioned. }
  unfold smooth. induction u; cbn [kinks derivative_amid]; destruct mentions eqn:M; try discriminate M;
    try (exists 0; split; [now apply C | intros; valued; rewrite Q2R_integer; ring]); clear C;
    cbn [defined]; rewrite ?Forall_app; intros [D K].
  - exists 1. split; [unfold along, moved; cbn in *; rewrite M; apply derivable_pt_lim_id|].
    intros. apply amid_has; auto. valued. apply Q2R_integer.
  - destruct IHu1 as (l1 & D1 & H1), IHu2 as (l2 & D2 & H2); try tauto. exists (l1 + l2).
    split; [exact (derivable_pt_lim_plus _ _ _ _ _ D1 D2)|]. intros. rewrite Rmult_plus_distr_l. apply plus_has; auto.
  - destruct IHu1 as (l1 & D1 & H1), IHu2 as (l2 & D2 & H2); try tauto. eexists.
    split; [exact (derivable_pt_lim_mult _ _ _ _ _ D1 D2)|]. intros others c W. destruct D as [U V].
    eapply has_equal; [eapply plus_has; [apply H1 | apply H2]; apply joined_worth; eassumption | unfold along; ring].
  - destruct D as [D P], K as [K L], IHu as (l & D1 & H1); auto. destruct (power_slope _ _ P) as [Q D2].
    { destruct is_kinked eqn:E; [|now apply unkinked]. apply Forall_inv in K.
      specialize (K _ (opened_has (has_value D))). lra. }
    eexists. split; [exact (derivable_pt_lim_comp _ _ _ _ _ D1 D2)|]. intros others c W.
    assert (E : Q2R (lowest (k - 1)) = Q2R k - 1) by now rewrite Q2R_lowest, Q2R_minus, Q2R_integer.
    eapply has_equal; [apply amid_has; [apply joined_worth, W | apply H1, worth_one]|]; cbn [defined eval]; rewrite E;
      [auto | ring].
  - destruct D as [D%has_value P], K as [K L], IHu as (l & D1 & H1); [now destruct D|].
    assert (A : g = Asin -> -1 < eval (moved p name r) u < 1).
    { intros ->. pose proof (Forall_inv K _ (plus_has (number_has 1) D)).
      pose proof (Forall_inv (Forall_inv_tail K) _ (minus_has (number_has 1) D)). rewrite Q2R_integer in *. lra. }
    eexists. split; [exact (derivable_pt_lim_comp _ _ _ _ _ D1 (applied_slope _ _ P A))|]. intros others c W.
    rewrite <- (Rmult_1_l l). apply amid_has, times_has; auto using outer_has, worth_one.
Qed.
Theorem derivative_sound p name u r : smooth (moved p name r) name u ->
  defined (moved p name r) (derivative name u) /\
  derivable_pt_lim (along p name u) r (along p name (derivative name u) r).
Proof.
  intros (l & D & H)%amid_sound. destruct (H _ _ worth_one) as [V E]. split; auto. apply (slope_is _ _ _ _ D).
  unfold along, derivative. lra.
Qed.

(** * The end of a range. It is approached as s tends to +∞, and None is an infinite one. *)

Definition eventually (P : R -> Prop) := exists far, forall s, far < s -> P s.
Definition toward (upper : bool) := if upper then 1 else -1.
Definition position (edge : option R) upper s :=
  match edge with Some e => e - toward upper / s | None => toward upper * s end.

(* In the limit, h is not positive (if strict), or is negative. *)
Definition falls_short (strict : bool) (h : R -> R) :=
  if strict then forall eps, 0 < eps -> eventually (fun s => h s < eps)
  else exists eps, 0 < eps /\ eventually (fun s => h s < - eps).

(* A way to deny a term a sign at one end of a variable's range. Like a rule, it carries the proof that it is sound. *)
Definition is_sound faces := forall (outer : goal) (name : positive) u (edge : option term) (upper strict : bool) l p,
  faces outer name u edge upper strict = Some l -> Forall refuted l -> Forall (holds p) outer ->
  (forall e, edge = Some e -> defined p e) ->
  let near s := moved p name (position (option_map (eval p) edge) upper s) in
  eventually (fun s => defined (near s) u) -> falls_short strict (fun s => eval (near s) u).
Record ending := { faces : goal -> positive -> term -> option term -> bool -> bool -> option (list goal);
  faces_sound : is_sound faces }.
