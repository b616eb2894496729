(* Conditions in normal form: sets under And and Or, whose relations give the sign of a monic polynomial. *)
From Coq Require Import Classical.
From GdVerify Require Import Needs Vectors Polynomials Signs.

(** * And, Or, Min and Max are of sets *)

Fixpoint insert u set := match set with
  | [] => [u] | v :: rest => match order u v with Lt => u :: set | Eq => set | Gt => v :: insert u rest end end.
Fixpoint members head u set := match u with
  | Binary h v w => match binary_order h head with Eq => members head v (members head w set) | _ => insert u set end
  | _ => insert u set end.
Definition joined head u v :=
  match members head u (members head v []) with [] => Binary head u v | w :: rest => fold_left (Binary head) rest w end.

Section Sets.
Context (head : binary) (test : tree -> Prop) (splits : forall u v, test (Binary head u v) <-> test u /\ test v).
Lemma insert_test u set : Forall test (insert u set) <-> test u /\ Forall test set.
Proof.
  induction set as [|v rest IH]; cbn; [apply Forall_cons_iff|].
  destruct (order u v) eqn:E; [apply order_eq in E as ->|..]; rewrite !Forall_cons_iff; tauto.
Qed.
Lemma members_test u : forall set, Forall test (members head u set) <-> test u /\ Forall test set.
Proof.
  induction u; intros set; try apply insert_test. cbn. destruct binary_order eqn:E; try apply insert_test.
  apply binary_order_eq in E as ->. rewrite IHu1, IHu2, splits. tauto.
Qed.
Lemma joined_test u v : test (joined head u v) <-> test u /\ test v.
Proof.
  transitivity (Forall test (members head u (members head v []))); [|rewrite !members_test; now split].
  unfold joined. destruct (members head u _) as [|w rest] eqn:E; [rewrite <- E, !members_test, splits; now split|].
  clear E. revert w.
  induction rest as [|z rest IH]; intros w; cbn; rewrite ?IH, !Forall_cons_iff, ?splits; [now split | tauto].
Qed.
End Sets.

Definition connected head neutral absorbing u v :=
  if same u neutral || same v absorbing then v else if same v neutral || same u absorbing then u else joined head u v.
Definition both := connected And (Leaf Top) (Leaf Bottom).
Definition either := connected Or (Leaf Bottom) (Leaf Top).
Fixpoint negated c := match c with
  | Leaf Top => Leaf Bottom | Leaf Bottom => Leaf Top | Unary Not c => c
  | Binary And u v => either (negated u) (negated v) | Binary Or u v => both (negated u) (negated v)
  | _ => Unary Not c end.

(** * Relations *)

(* That u = 0, said of its factors. A label that is not −1 is 1. *)
Fixpoint vanishing u := let whole := Binary Equal u zero in match u with
  | Unary (Minus | Repeated (S _)) u => vanishing u
  | Binary (Times | Over) u v => Binary Or (vanishing u) (vanishing v)
  | Binary Raised u k =>
    match ratio k with Some (1%Z, 1%positive) => whole | Some (1%Z, _) => Binary AtMost u zero | _ => whole end
  | Binary Plus u v => if is_sign u && same v one then Unary Not (Binary Equal u one) else whole
  | Cases test yes no => if same yes one && same no zero then Unary Not test else whole
  | _ => whole end.

(* The same index, as a tree whose value is an index and nothing else, like that of a bound name. *)
Definition as_index t := Bind First Now t (Leaf Bottom).

Section Again.
Context (again : tree -> tree).   (* the normal form of a condition that is not a part of the one at hand *)

Definition factored u otherwise :=
  let c := vanishing u in if same c (Binary Equal u zero) then otherwise tt else again c.

(* That the sign of u is in A. If in view of u's evident signs this only says whether u = 0, it is put so. *)
Definition compared A u :=
  let p := expanded u in let v := monic p in let turned := times_sign (Qnum (leading p) ?= 0)%Z in
  let possible := meet (evident_signs u) (image turned (evident_signs v)) in
  let is_zero_test A := has A Eq && subset (meet possible A) (only Eq) in
  let vanishes _ := factored u (fun _ => factored v (fun _ => Binary Equal v zero)) in
  if subset possible A then Leaf Top else if subset possible (complement A) then Leaf Bottom
  else if is_zero_test A then vanishes tt else if is_zero_test (complement A) then negated (vanishes tt)
  else relation (set_of (fun c => has A (turned c))) v.

Definition alternative u v := match related u, related v with
  | Some (A, p), Some (B, q) => if same p q then compared (union A B) p else either u v
  | _, _ => if same (negated u) v then Leaf Top else either u v end.

Fixpoint for_every x limit c := match c with
  | Leaf Top => c | Binary And u v => both (for_every x limit u) (for_every x limit v)
  | _ => if is_size limit && negb (depends x c) then c else Bind Every x limit c end.
Fixpoint every_up_to x limit c := match limit with
  | Leaf (Index O) => Leaf Top | Unary Next t => both (every_up_to x t c) (again (put x (as_index t) c))
  | _ => for_every x limit c end.

Context {P : Problem}.

Lemma joined_and s u v : true_in s (joined And u v) <-> true_in s u /\ true_in s v.
Proof. now apply joined_test. Qed.
Lemma joined_or s u v : true_in s (joined Or u v) <-> true_in s u \/ true_in s v.
Proof.
  assert (H := joined_test Or (fun c => ~ true_in s c) ltac:(cbn; tauto) u v).
  cbn in H. split; intros; apply NNPP; tauto.
Qed.
Lemma joined_min s u v : real s (joined Min u v) = Rmin (real s u) (real s v).
Proof.
  assert (M : forall r t z, r <= Rmin t z <-> r <= t /\ r <= z) by (intros; unfold Rmin; destruct Rle_dec; lra).
  assert (H := fun r => joined_test Min (fun w => r <= real s w) (fun _ _ => M r _ _) u v).
  apply Rle_antisym; [apply M, H | apply H, M]; apply Rle_refl.
Qed.
Lemma joined_max s u v : real s (joined Max u v) = Rmax (real s u) (real s v).
Proof.
  assert (M : forall r t z, Rmax t z <= r <-> t <= r /\ z <= r) by (intros; unfold Rmax; destruct Rle_dec; lra).
  assert (H := fun r => joined_test Max (fun w => real s w <= r) (fun _ _ => M r _ _) u v).
  apply Rle_antisym; [apply H, M | apply M, H]; apply Rle_refl.
Qed.

Ltac by_ends :=
  repeat (destruct (_ || _) eqn:E; [apply orb_prop in E as [->%same_eq | ->%same_eq]; cbn; tauto | clear E]).
Lemma both_true s u v : true_in s (both u v) <-> true_in s u /\ true_in s v.
Proof. unfold both, connected. by_ends; apply joined_and. Qed.
Lemma either_true s u v : true_in s (either u v) <-> true_in s u \/ true_in s v.
Proof. unfold either, connected. by_ends; apply joined_or. Qed.
Lemma negated_true s c : true_in s (negated c) <-> ~ true_in s c.
Proof.
  induction c as [|[]|[]|[]| | |]; try exact (iff_refl _); cbn [negated];
    rewrite ?both_true, ?either_true, ?IHc1, ?IHc2;
    unfold true_in; cbn; tauto.
Qed.

Lemma vanishing_true s u : true_in s (vanishing u) <-> real s u = 0.
Proof.
  assert (null : forall r, r = 0 <-> sign r = Eq) by (split; [apply (sign_is Eq) | now destruct (sign_spec r)]).
  assert (product : forall r t, r = 0 \/ t = 0 <-> r * t = 0)
    by (split; [apply Rmult_eq_0_compat | apply Rmult_integral]).
  unfold true_in. induction u as [| |[|[]| | | | | | | | | | | | |]|[]| | |]; try exact (iff_refl _); cbn [vanishing].
  - rewrite IHu. cbn. lra.
  - rewrite IHu. split; [cbn; intros ->; ring | intros E; apply NNPP; intros N; now apply (pow_nonzero _ (S n)) in N].
  - destruct (_ && _) eqn:E; [|reflexivity]. apply andb_prop in E as [E%(is_sign_real s) ->%same_eq]. cbn. lra.
  - cbn. now rewrite IHu1, IHu2.
  - cbn. unfold Rdiv. now rewrite IHu1, IHu2, <- product, (null (/ _)), sign_inv, <- null.
  - destruct (ratio u2) as [[[|[]|] d]|] eqn:E; try reflexivity. apply (ratio_power s _ _ _ (real s u1)) in E.
    destruct d; try reflexivity; cbn [meaning of_binary real_of real_value]; rewrite E, powerRZ_1, null, sign_root;
      cbn; destruct (sign_spec (real s u1)); split; trivial; try discriminate; lra.
  - destruct (_ && _) eqn:E; [|reflexivity]. apply andb_prop in E as [->%same_eq ->%same_eq].
    cbn. unfold If. destruct decide; split; trivial; [easy | lra].
Qed.

Lemma as_index_meaning s t : meaning s (as_index t) = index_value (index_of (meaning s t)).
Proof. cbn. f_equal. now apply first_now. Qed.

Lemma for_every_true s x limit c : true_in s (for_every x limit c) <-> true_in s (Bind Every x limit c).
Proof.
  assert (other : forall c, true_in s (if is_size limit && negb (depends x c) then c else Bind Every x limit c) <->
    true_in s (Bind Every x limit c)).
  { clear c. intros c. destruct (_ && _) eqn:E; [|reflexivity].
    apply andb_prop in E as [K%(is_size_positive s) E%negb_true_iff].
    unfold true_in. cbn. split; [intros H i _; now rewrite meaning_without | intros H].
    rewrite <- (meaning_without x c s (index_value 0) E). now apply H. }
  induction c as [|[]| |[]| | |]; try exact (other _); [now split|].
  cbn [for_every]. rewrite both_true, IHc1, IHc2.
  split; [intros [] i I; split; auto | intros H; split; intros i I; now apply H].
Qed.

Context (s : scope) (G : signed s) (again_true : forall c, true_in s (again c) <-> true_in s c).

Lemma factored_true u otherwise :
  (true_in s (otherwise tt) <-> real s u = 0) -> true_in s (factored u otherwise) <-> real s u = 0.
Proof. unfold factored. destruct (same _ _); trivial. now rewrite again_true, vanishing_true. Qed.

Lemma compared_true A u : true_in s (compared A u) <-> among A (real s u).
Proof.
  unfold compared. set (v := monic _). set (turned := times_sign _). set (possible := meet _ (image _ _)).
  assert (V : real s u = Q2R (leading (expanded u)) * real s v) by (rewrite <- expanded_real; apply monic_real).
  assert (T : sign (real s u) = turned (sign (real s v))) by now rewrite V, sign_times, sign_rational.
  assert (H : among possible (real s u)) by (apply has_meet; [|rewrite T; apply has_image]; now apply evident_among).
  assert (Z : true_in s (factored u (fun _ => factored v (fun _ => Binary Equal v zero))) <-> real s u = 0).
  { apply factored_true. rewrite factored_true, V by reflexivity. split; [intros ->; ring|].
    now intros [[]%leading_nonzero|]%Rmult_integral. }
  assert (test :
    forall B, has B Eq && subset (meet possible B) (only Eq) = true -> among B (real s u) <-> real s u = 0).
  { intros B [E F]%andb_prop.
    split; [intros; now apply (among_only Eq), (has_subset _ _ _ F), has_meet | now intros ->%(sign_is Eq)]. }
  clearbody possible v turned. destruct (subset possible A) eqn:E; [apply (has_subset _ _ _ E) in H; now split|].
  destruct (subset possible (complement A)) eqn:F; [apply (has_subset _ _ _ F), has_complement in H; now split|].
  destruct (has A Eq && _) eqn:K; [now rewrite Z, (test _ K)|]. destruct (has (complement A) Eq && _) eqn:L.
  - rewrite negated_true, Z, <- (test _ L), has_complement. now destruct (has A (sign _)); split; auto; intros [].
  - now rewrite relation_true, has_set_of, T.
Qed.

Lemma alternative_true u v : true_in s (alternative u v) <-> true_in s u \/ true_in s v.
Proof.
  assert (other : true_in s (if same (negated u) v then Leaf Top else either u v) <-> true_in s u \/ true_in s v).
  { destruct (same _ v) eqn:E; [apply same_eq in E as <- | apply either_true].
    rewrite negated_true. split; [intros; apply classic | easy]. }
  unfold alternative. destruct (related u) as [[A p]|] eqn:U, (related v) as [[B q]|] eqn:V; trivial.
  destruct (same p q) eqn:E; [apply same_eq in E as <- | apply either_true].
  now rewrite compared_true, has_union, (related_true s _ _ _ U), (related_true s _ _ _ V).
Qed.

Lemma every_up_to_true x limit c : true_in s (every_up_to x limit c) <-> true_in s (Bind Every x limit c).
Proof.
  induction limit as [|[| | | |[]| | | | | | | |]|[]| | | |]; try exact (for_every_true _ _ _ _);
    [split; [intros; apply every_0 | easy]|].
  cbn [every_up_to]. rewrite both_true, IHlimit, again_true. unfold true_in.
  rewrite put_meaning, as_index_meaning. symmetry. apply every_S.
Qed.
End Again.
