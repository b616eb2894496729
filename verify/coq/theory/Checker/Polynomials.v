(* Arithmetic multiplied out. An atom is any other tree, or 1 over a sum or an atom: so u * (1 / u) does not cancel. *)
From GdVerify Require Import Needs Vectors.

Notation real s u := (real_of (meaning s u)).

(** * Sums and products of lists that are sorted by a key *)

Section Merge.
Context {K V : Type} (compare : K -> K -> comparison) (join : K -> V -> V -> option V).
Fixpoint merge (left : list (K * V)) := match left with
  | [] => fun right => right
  | (k, v) :: left' => fix into right := match right with
    | [] => left
    | (l, w) :: right' => match compare k l with
      | Lt => (k, v) :: merge left' right | Gt => (l, w) :: into right'
      | Eq => match join k v w with Some z => (k, z) :: merge left' right' | None => merge left' right' end end end end.

Context {T : Type} (op : T -> T -> T) (unit : T) (weight : K -> V -> T).
Definition folded := fold_right (fun '(k, v) => op (weight k v)) unit.
Lemma merge_folded : (forall k l, compare k l = Eq -> k = l) ->
  (forall r t, op r t = op t r) -> (forall r t z, op (op r t) z = op r (op t z)) -> (forall r, op unit r = r) ->
  (forall k v w, op (weight k v) (weight k w) = match join k v w with Some z => weight k z | None => unit end) ->
  forall left right, folded (merge left right) = op (folded left) (folded right).
Proof.
  intros exact comm assoc neutral joins. assert (swap : forall r t z, op r (op t z) = op t (op r z)).
  { intros. now rewrite <- !assoc, (comm r). }
  induction left as [|[k v] left IH]; [now symmetry|]. induction right as [|[l w] right IH']; [now rewrite comm|].
  cbn in *. destruct (compare k l) eqn:E; cbn.
  - apply exact in E as <-. rewrite assoc, (swap _ (weight k w)), <- assoc, joins, <- IH. now destruct (join k v w).
  - now rewrite IH, assoc.
  - now rewrite IH', swap.
Qed.
End Merge.

(** * Polynomials *)

Definition fraction q := Leaf (Number q).
Definition zero := numeral 0.
Definition one := numeral 1.
Definition plus u v := if same u zero then v else if same v zero then u else Binary Plus u v.
Definition times u v := if same u one then v else if same v one then u else Binary Times u v.
Definition repeated k u := match k with 1%nat => u | _ => Unary (Repeated k) u end.
Definition is_sign u := match u with Unary (Label | NeuronSign) _ => true | _ => false end.

Definition monomial := list (tree * nat).
Definition polynomial := list (monomial * Q).

Definition written_term (factors : monomial) q := fold_right (fun '(u, k) => times (repeated k u)) (fraction q) factors.
Definition written (p : polynomial) := fold_right (fun '(factors, q) => plus (written_term factors q)) zero p.

(* The lexical order of the exponents, which a common factor keeps. *)
Fixpoint monomial_order (g h : monomial) := match g, h with
  | [], [] => Eq | [], _ => Gt | _, [] => Lt
  | (u, k) :: g, (v, l) :: h =>
    match order u v with Eq => match (l ?= k)%nat with Eq => monomial_order g h | c => c end | c => c end end.
Definition monomial_times : monomial -> monomial -> monomial :=
  merge order (fun u k l => if is_sign u && (k =? l)%nat then None else Some (k + l)%nat).

Definition scalar q : polynomial := match Qnum q with Z0 => [] | _ => [([], Qred q)] end.
Definition atom u k : polynomial := [([(u, k)], 1%Q)].
Definition added : polynomial -> polynomial -> polynomial :=
  merge monomial_order (fun _ q r => let z := (q + r)%Q in match Qnum z with Z0 => None | _ => Some (Qred z) end).
Definition termwise (image : monomial -> Q -> polynomial) (p : polynomial) :=
  fold_right (fun '(factors, q) => added (image factors q)) [] p.
Definition multiplied p p' := termwise (fun g q => termwise (fun h r => [(monomial_times g h, Qred (q * r))]) p') p.
Definition scaled q (p : polynomial) : polynomial := map (fun '(factors, r) => (factors, Qred (q * r))) p.
(* A high power of a sum is left whole, as the kernel leaves it. *)
Definition raised k p :=
  if (8 <? k)%nat && (1 <? length p)%nat then atom (written p) k else Nat.iter k (multiplied p) (scalar 1).

Definition leading (p : polynomial) :=
  match p with (_, q) :: _ => match Qnum q with Z0 => 1%Q | _ => q end | [] => 1%Q end.
Definition monic p := written (scaled (/ leading p) p).
Definition inverse (p : polynomial) : polynomial := match p with
  | [] => [] | [(factors, q)] => [(map (fun '(u, k) => (Binary Over one u, k)) factors, Qred (/ q))]
  | _ => scaled (/ leading p) (atom (Binary Over one (monic p)) 1) end.

(* The tree or its inverse. A product is inverted before it is multiplied out, since no factors are found later. *)
Fixpoint expansion (inverted : bool) u : polynomial :=
  let finished p := if inverted then inverse p else p in
  match u with
  | Leaf (Number q) => finished (scalar q)
  | Unary Minus u => scaled (-1) (expansion inverted u)
  | Unary (Repeated k) u => raised k (expansion inverted u)
  | Binary Times u v => multiplied (expansion inverted u) (expansion inverted v)
  | Binary Over u v => multiplied (expansion inverted u) (expansion (negb inverted) v)
  | Binary Plus u v => finished (added (expansion false u) (expansion false v))
  | Binary Less u v => finished (added (expansion false u) (scaled (-1) (expansion false v)))
  | _ => finished (atom u 1) end.
Definition expanded := expansion false.
Definition tidy u := written (expanded u).

Lemma monomial_order_eq g : forall h, monomial_order g h = Eq -> g = h.
Proof.
  induction g as [|[u k] g IH]; intros [|[v l] h]; try easy. cbn.
  destruct (order u v) eqn:E; try easy. destruct (Nat.compare_spec l k); try easy.
  intros ->%IH. apply order_eq in E. congruence.
Qed.

Lemma Q2R_red q : Q2R (Qred q) = Q2R q.
Proof. apply Qeq_eqR, Qred_correct. Qed.
Lemma Q2R_whole z : Q2R (z # 1) = IZR z.
Proof. symmetry. exact (rational_eq (z # 1)). Qed.
Lemma Q2R_null q : Qnum q = 0%Z -> Q2R q = 0.
Proof. unfold Q2R. intros ->. apply Rmult_0_l. Qed.
Lemma Q2R_inverse q : Q2R (/ q) = / Q2R q.
Proof.
  destruct q as [[] d]; [rewrite !Q2R_null, Rinv_0 | apply Q2R_inv..]; easy.
Qed.
Lemma leading_nonzero p : Q2R (leading p) <> 0.
Proof. rewrite <- (Q2R_whole 0). intros E%eqR_Qeq. now destruct p as [|[? [[] ?]]]. Qed.

Section Meaning.
Context {P : Problem} (s : scope).
Definition of_monomial : monomial -> R := folded Rmult 1 (fun u k => real s u ^ k).
Definition of_polynomial : polynomial -> R := folded Rplus 0 (fun factors q => Q2R q * of_monomial factors).
Lemma of_monomial_cons u k g : of_monomial ((u, k) :: g) = real s u ^ k * of_monomial g.
Proof. reflexivity. Qed.
Lemma of_polynomial_cons g q p : of_polynomial ((g, q) :: p) = Q2R q * of_monomial g + of_polynomial p.
Proof. reflexivity. Qed.

Lemma plus_real u v : real s (plus u v) = real s u + real s v.
Proof.
  unfold plus.
  destruct (same u _) eqn:E; [|clear E; destruct (same v _) eqn:E]; trivial; apply same_eq in E as ->; cbn; ring.
Qed.
Lemma times_real u v : real s (times u v) = real s u * real s v.
Proof.
  unfold times.
  destruct (same u _) eqn:E; [|clear E; destruct (same v _) eqn:E]; trivial; apply same_eq in E as ->; cbn; ring.
Qed.
Lemma repeated_real k u : real s (repeated k u) = real s u ^ k.
Proof. destruct k as [|[]]; trivial. symmetry. apply pow_1. Qed.
Lemma is_sign_real u : is_sign u = true -> real s u = 1 \/ real s u = -1.
Proof. destruct u as [| |[]| | | |]; try discriminate; intros _; [apply y_sign | apply a_sign]. Qed.

Lemma written_term_real g q : real s (written_term g q) = Q2R q * of_monomial g.
Proof.
  induction g as [|[u k] g IH]; [cbn; rewrite rational_eq; ring|].
  cbn [written_term fold_right]. fold (written_term g q). rewrite times_real, repeated_real, IH, of_monomial_cons. ring.
Qed.
Lemma written_real p : real s (written p) = of_polynomial p.
Proof.
  induction p as [|[g q] p IH]; trivial. cbn [written fold_right]. fold (written p).
  now rewrite plus_real, written_term_real, IH.
Qed.

Lemma monomial_times_real g h : of_monomial (monomial_times g h) = of_monomial g * of_monomial h.
Proof.
  apply merge_folded; auto using order_eq, Rmult_comm, Rmult_assoc, Rmult_1_l. intros u k l.
  destruct (is_sign u) eqn:E, (Nat.eqb_spec k l) as [->|]; cbn [andb]; try now rewrite pow_add.
  rewrite <- Rpow_mult_distr, <- (pow1 l). f_equal. destruct (is_sign_real u E) as [-> | ->]; ring.
Qed.
Lemma scalar_real q : of_polynomial (scalar q) = Q2R q.
Proof.
  unfold scalar. destruct (Qnum q) eqn:E; [now rewrite Q2R_null|..]; rewrite of_polynomial_cons, Q2R_red; cbn; ring.
Qed.
Lemma atom_real u k : of_polynomial (atom u k) = real s u ^ k.
Proof. cbn. rewrite Q2R_whole. ring. Qed.
Lemma added_real p p' : of_polynomial (added p p') = of_polynomial p + of_polynomial p'.
Proof.
  apply merge_folded; auto using monomial_order_eq, Rplus_comm, Rplus_assoc, Rplus_0_l. intros g q r.
  rewrite <- Rmult_plus_distr_r, <- Q2R_plus. cbv zeta.
  destruct (Qnum (q + r)) eqn:E; [rewrite Q2R_null by trivial; ring | now rewrite Q2R_red..].
Qed.
Lemma termwise_real image c p : (forall g q, of_polynomial (image g q) = Q2R q * of_monomial g * c) ->
  of_polynomial (termwise image p) = of_polynomial p * c.
Proof.
  intros H. induction p as [|[g q] p IH]; [cbn; ring|]. cbn [termwise fold_right]. fold (termwise image p).
  rewrite added_real, H, IH, of_polynomial_cons. ring.
Qed.
Lemma multiplied_real p p' : of_polynomial (multiplied p p') = of_polynomial p * of_polynomial p'.
Proof.
  apply termwise_real. intros g q. rewrite Rmult_comm. apply termwise_real. intros h r.
  rewrite of_polynomial_cons, Q2R_red, Q2R_mult, monomial_times_real. cbn [of_polynomial folded fold_right]. ring.
Qed.
Lemma scaled_real q p : of_polynomial (scaled q p) = Q2R q * of_polynomial p.
Proof.
  induction p as [|[g r] p IH]; [cbn; ring|]. cbn [scaled map]. fold (scaled q p).
  rewrite !of_polynomial_cons, IH, Q2R_red, Q2R_mult. ring.
Qed.
Lemma raised_real k p : of_polynomial (raised k p) = of_polynomial p ^ k.
Proof.
  unfold raised. destruct (_ && _); [now rewrite atom_real, written_real|].
  induction k; cbn [pow]; [rewrite <- Q2R_whole; apply (scalar_real 1)|]. rewrite <- IHk. apply multiplied_real.
Qed.
Lemma monic_real p : of_polynomial p = Q2R (leading p) * real s (monic p).
Proof.
  unfold monic.
  now rewrite written_real, scaled_real, Q2R_inverse, <- Rmult_assoc, Rinv_r, Rmult_1_l by apply leading_nonzero.
Qed.
Lemma inverse_real p : of_polynomial (inverse p) = / of_polynomial p.
Proof.
  destruct p as [|[g q] [|]]; [symmetry; apply Rinv_0|..]; cbn [inverse].
  - rewrite !of_polynomial_cons, !Rplus_0_r, Q2R_red, Q2R_inverse, Rinv_mult. f_equal.
    induction g as [|[u k] g IH]; [symmetry; apply Rinv_1|]. cbn [map].
    rewrite !of_monomial_cons, IH, Rinv_mult, <- pow_inv.
    do 2 f_equal. apply Rmult_1_l.
  - rewrite scaled_real, atom_real, pow_1, monic_real, Q2R_inverse, Rinv_mult. f_equal. apply Rmult_1_l.
Qed.

Lemma expansion_real u :
  forall inverted, of_polynomial (expansion inverted u) = if inverted then / real s u else real s u.
Proof.
  assert (finish :
    forall (b : bool) p r, of_polynomial p = r -> of_polynomial (if b then inverse p else p) = if b then / r else r).
  { intros [] p r <-; [apply inverse_real | trivial]. }
  induction u as [|[]|[]|[]| | |]; intros b; cbn [expansion]; try (apply finish; rewrite atom_real; apply pow_1).
  - apply finish. rewrite scalar_real. symmetry. apply rational_eq.
  - rewrite scaled_real, IHu, Q2R_whole. destruct b; cbn; rewrite ?Rinv_opp; ring.
  - rewrite raised_real, IHu. destruct b; [apply pow_inv | trivial].
  - apply finish. now rewrite added_real, IHu1, IHu2.
  - apply finish. rewrite added_real, scaled_real, IHu1, IHu2, Q2R_whole. cbn. ring.
  - rewrite multiplied_real, IHu1, IHu2. destruct b; [symmetry; apply Rinv_mult | trivial].
  - rewrite multiplied_real, IHu1, IHu2. destruct b; trivial. cbn. unfold Rdiv. now rewrite Rinv_mult, Rinv_inv.
Qed.
Lemma expanded_real u : of_polynomial (expanded u) = real s u.
Proof. apply expansion_real. Qed.
Lemma tidy_real u : real s (tidy u) = real s u.
Proof. unfold tidy. rewrite written_real. apply expanded_real. Qed.
End Meaning.

(** * A power by p/d is a whole power of one root *)

Definition ratio k := match k with
  | Leaf (Number q) => let (p, d) := Qred q in
    if (Z.abs p <=? 1000)%Z && ((d =? 1)%positive || negb (p mod Zpos d =? 0)%Z) then Some (p, d) else None
  | _ => None end.
Definition root d z := if (d =? 1)%positive then z else If (0 < z) (exp (/ IZR (Zpos d) * ln z)) 0.

Lemma power_whole z p : power z (IZR p) = powerRZ z p.
Proof.
  assert (turns : forall k, cos (PI * INR k) = (-1) ^ k).
  { induction k; [rewrite Rmult_0_r; apply cos_0|].
    rewrite S_INR, Rmult_plus_distr_l, Rmult_1_r, neg_cos, IHk. cbn. ring. }
  unfold power, If. destruct decide; [symmetry; now apply powerRZ_Rpower|]. destruct decide as [->%eq_IZR|N]; trivial.
  destruct decide as [[L _]|L].
  - replace z with (-1 * - z) at 2 by ring. rewrite powerRZ_mult, (powerRZ_Rpower (- z)) by lra. f_equal.
    destruct p; [easy | cbn | change (IZR (Zneg p)) with (- IZR (Zpos p)); cbn;
      rewrite <- Ropp_mult_distr_r, cos_neg, <- pow_inv];
      rewrite <- positive_nat_Z, <- INR_IZR_INZ, turns; f_equal; lra.
  - assert (floor (IZR p) = IZR p).
    { unfold floor, Int_part. rewrite <- (tech_up _ (p + 1)), Z.add_simpl_r; rewrite ?plus_IZR; lra. }
    replace z with 0 by lra. destruct p; [easy|..]; cbn; rewrite pow_i, ?Rinv_0; trivial; apply Pos2Nat.is_pos.
Qed.

Lemma power_fraction z p d : (p mod Zpos d <> 0)%Z -> power z (Q2R (p # d)) = powerRZ (root d z) p.
Proof.
  intros N. assert (broken : forall k, IZR k <> Q2R (p # d)).
  { intros k. rewrite <- Q2R_whole. intros E%eqR_Qeq. unfold Qeq in E. cbn in E.
    rewrite Z.mul_1_r in E. subst p. now apply N, Z.mod_mul. }
  unfold root, power, If. destruct (Pos.eqb_spec d 1) as [->|_]; [now rewrite Z.mod_1_r in N|].
  destruct (decide (0 < z)).
  - rewrite powerRZ_Rpower by apply exp_pos. unfold Rpower. rewrite ln_exp. f_equal. apply Rmult_assoc.
  - destruct decide as [E|_]; [now destruct (broken 0%Z)|]. destruct decide as [[_ E]|_]; [now apply broken in E|].
    destruct p; [easy|..]; cbn; rewrite pow_i, ?Rinv_0; trivial; apply Pos2Nat.is_pos.
Qed.

Lemma ratio_power {P : Problem} s k p d z : ratio k = Some (p, d) -> power z (real s k) = powerRZ (root d z) p.
Proof.
  destruct k as [|[]| | | | |]; try discriminate. cbn [ratio meaning of_leaf real_of real_value].
  rewrite rational_eq, <- Q2R_red. destruct (Qred q) as [p' d'].
  destruct (_ && _) eqn:E; [intros [= -> ->] | discriminate].
  apply andb_prop in E as [_ [->%Pos.eqb_eq|E%negb_true_iff%Z.eqb_neq]%orb_prop].
  - rewrite Q2R_whole. apply power_whole.
  - now apply power_fraction.
Qed.
Lemma root_power d z : d <> 1%positive -> power z (rational (1 # d)) = root d z.
Proof. intros N. rewrite rational_eq, power_fraction; [apply Rmult_1_r | rewrite Z.mod_1_l; lia]. Qed.
Lemma root_sqrt z : root 2 z = sqrt z.
Proof. unfold root, If. cbn. destruct decide; [now apply Rpower_sqrt | symmetry; apply sqrt_neg_0; lra]. Qed.
