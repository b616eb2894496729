(* The prover's terms, what they mean, and how a list of checked steps refutes a goal.

   Nothing in this folder is trusted. It checks certificates, and is proved to accept only what is true. *)
From Coq Require Export List QArith Qreals Lia Bool.
From GdVerify Require Export Definitions.
From Coq Require Export Lra.
Export ListNotations.
Open Scope R_scope.

(** * Terms. A variable's name is its UTF-8 bytes, read as a number with the first byte highest. *)

Inductive function := Base | Exp | Log | Sin | Cos | Atan | Asin | Erf.
Inductive term :=
| Num (q : Q) | Var (name : positive) | Pi
| Add (u v : term) | Mul (u v : term) | Pow (u : term) (k : Q) | Call (g : function) (u : term).

Definition point := positive -> R.
Definition moved (p : point) name r : point := fun other => if Pos.eqb other name then r else p other.

Definition applied g : R -> R := match g with
  | Base => fun r => r | Exp => exp | Log => ln | Sin => sin | Cos => cos | Atan => atan | Asin => asin
  | Erf => erf end.
Definition domain g r := match g with Log => 0 < r | Asin => -1 <= r <= 1 | _ => True end.
Definition whole r := exists k, r = IZR k.
Definition power_domain r k := (r = 0 -> 0 <= k) /\ (r < 0 -> whole k).

Fixpoint eval (p : point) u : R := match u with
  | Num q => Q2R q | Var name => p name | Pi => PI
  | Add u v => eval p u + eval p v | Mul u v => eval p u * eval p v
  | Pow u k => power (eval p u) (Q2R k) | Call g u => applied g (eval p u) end.
Fixpoint defined (p : point) u : Prop := match u with
  | Add u v | Mul u v => defined p u /\ defined p v
  | Pow u k => defined p u /\ power_domain (eval p u) (Q2R k)
  | Call g u => defined p u /\ domain g (eval p u)
  | _ => True end.

(* The term has a value at the point, and it is r. *)
Definition has p u r := defined p u /\ eval p u = r.

Fixpoint mentions name u : bool := match u with
  | Var other => Pos.eqb other name
  | Add u v | Mul u v => if mentions name u then true else mentions name v
  | Pow u _ | Call _ u => mentions name u
  | _ => false end.

Lemma unmentioned name r p u : mentions name u = false ->
  eval (moved p name r) u = eval p u /\ (defined (moved p name r) u <-> defined p u).
Proof.
  induction u; cbn; intros H; try tauto; try (destruct (IHu H) as [-> ?]; tauto).
  2, 3: destruct (mentions name u1); [discriminate|]; destruct (IHu1 eq_refl) as [-> ?], (IHu2 H) as [-> ?]; tauto.
  unfold moved. now rewrite H.
Qed.

(** * An order on terms, in which only identical ones tie. The machine is strict, so these are lazy by hand. *)

Notation "c 'or_else' d" := (match c with Eq => d | Lt => Lt | Gt => Gt end) (at level 60, right associativity).
Definition rational_order p q := Z.compare (Qnum p) (Qnum q) or_else Pos.compare (Qden p) (Qden q).
Definition rank u : positive := match u with
  | Num _ => 1 | Var _ => 2 | Pi => 3 | Add _ _ => 4 | Mul _ _ => 5 | Pow _ _ => 6
  | Call g _ => match g with
    | Base => 7 | Exp => 8 | Log => 9 | Sin => 10 | Cos => 11 | Atan => 12 | Asin => 13 | Erf => 14 end end.
Fixpoint order u v := Pos.compare (rank u) (rank v) or_else match u, v with
  | Num p, Num q => rational_order p q
  | Var p, Var q => Pos.compare p q
  | Add u1 u2, Add v1 v2 | Mul u1 u2, Mul v1 v2 => order u1 v1 or_else order u2 v2
  | Pow u k, Pow v l => order u v or_else rational_order k l
  | Call _ u, Call _ v => order u v
  | _, _ => Eq end.
Definition same u v := match order u v with Eq => true | _ => false end.

Lemma or_else_tie c d : (c or_else d) = Eq -> c = Eq /\ d = Eq. Proof. now destruct c. Qed.
Lemma rational_tie p q : rational_order p q = Eq -> p = q.
Proof. destruct p, q. intros [E%Z.compare_eq F%Pos.compare_eq]%or_else_tie. cbn in *. congruence. Qed.
Lemma order_tie u v : order u v = Eq -> u = v.
Proof.
  revert v. induction u; intros v H; cbn [order] in H; apply or_else_tie in H as [R H];
    destruct v; cbn [rank] in R; repeat match goal with g : function |- _ => destruct g end; try discriminate R;
    try (now apply f_equal, rational_tie); try apply or_else_tie in H as []; f_equal; auto using rational_tie,
      Pos.compare_eq.
Qed.
Lemma same_sound u v : same u v = true -> u = v.
Proof. unfold same. destruct order eqn:E; try discriminate. auto using order_tie. Qed.

(** * Facts and goals *)

Inductive relation := Positive | Nonnegative | Whole.
Record fact := Fact { subject : term; says : relation }.
Definition meets relation r := match relation with Positive => 0 < r | Nonnegative => 0 <= r | Whole => whole r end.
Definition holds p fact := defined p (subject fact) /\ meets (says fact) (eval p (subject fact)).

Definition goal := list fact.
Definition refuted (g : goal) := forall p, ~ Forall (holds p) g.

(* Whether the goal has this fact, or its strict form. *)
Fixpoint among fact (g : goal) : bool := match g with
  | [] => false
  | other :: rest =>
    if match says other, says fact with
       | Positive, (Positive | Nonnegative) | Nonnegative, Nonnegative
       | Whole, Whole => same (subject other) (subject fact)
       | _, _ => false end
    then true else among fact rest end.
Fixpoint included (part g : goal) :=
  match part with [] => true | fact :: rest => if among fact g then included rest g else false end.
(* Whether the goal contains one that has been refuted. *)
Fixpoint closed (done : list goal) g :=
  match done with [] => false | part :: rest => if included part g then true else closed rest g end.

Lemma among_sound p fact g : among fact g = true -> Forall (holds p) g -> holds p fact.
Proof.
  induction 2 as [|[u r] rest [D M]]; [discriminate|]. destruct fact as [v s]. cbn in *.
  destruct r, s; auto; (destruct (same u v) eqn:E; [apply same_sound in E as <-; split; cbn in *; auto; lra | auto]).
Qed.
Lemma included_sound p part g : included part g = true -> Forall (holds p) g -> Forall (holds p) part.
Proof. induction part as [|fact]; cbn; auto. destruct among eqn:E; [eauto using among_sound | discriminate]. Qed.
Lemma closed_sound done g : Forall refuted done -> closed done g = true -> refuted g.
Proof.
  induction 1 as [|part ? R]; cbn; [discriminate|]. destruct included eqn:E; auto.
  intros _ p ?. eapply R, included_sound; eauto.
Qed.

(** * Rules and proofs

    A rule carries the proof that it is sound. A subgoal may have more facts than the prover's has. *)

Record rule := { subgoals : goal -> option (list goal);
  sound : forall g l, subgoals g = Some l -> Forall refuted l -> refuted g }.

(* Each step refutes a goal, by a rule whose subgoals are closed by earlier steps. *)
Inductive proof := Begin | Step (earlier : proof) (g : goal) (r : rule).

(* The goals that a proof refutes. A step that fails refutes nothing. *)
Fixpoint refuted_by steps : list goal := match steps with
  | Begin => []
  | Step earlier g r => let done := refuted_by earlier in
    match subgoals r g with Some l => if forallb (closed done) l then g :: done else done | None => done end end.

Theorem refuted_by_sound steps : Forall refuted (refuted_by steps).
Proof.
  induction steps as [|earlier IH g r]; cbn; auto. destruct subgoals eqn:E; auto. destruct forallb eqn:F; auto.
  constructor; auto. apply (sound _ _ _ E), Forall_forall. rewrite forallb_forall in F. eauto using closed_sound.
Qed.

(** * Sets of signs *)

Record signs := Signs { may_be_negative : bool; may_be_zero : bool; may_be_positive : bool }.
Definition sign_in s r :=
  (r < 0 -> may_be_negative s = true) /\ (r = 0 -> may_be_zero s = true) /\ (0 < r -> may_be_positive s = true).
Definition POSITIVE := Signs false false true.     Definition NEGATIVE := Signs true false false.
Definition NONNEGATIVE := Signs false true true.   Definition NONPOSITIVE := Signs true true false.
Definition NONZERO := Signs true false true.       Definition NOUGHT := Signs false true false.
Definition ANY_SIGN := Signs true true true.       Definition NO_SIGN := Signs false false false.
Definition within s t := implb (may_be_negative s) (may_be_negative t) && implb (may_be_zero s) (may_be_zero t)
  && implb (may_be_positive s) (may_be_positive t).

Lemma within_sound s t r : within s t = true -> sign_in s r -> sign_in t r.
Proof. unfold within, sign_in. rewrite !andb_true_iff, !implb_true_iff. tauto. Qed.
