(* From what the checker says of trees to a statement as it is written. *)
From GdVerify Require Export Trees.
From GdVerify Require Import Normal.

Lemma restated {given then_ given' then'} : valid given' then' ->
  (if follows given given' then follows (given ++ then') then_ else false) = true -> valid given then_.
Proof.
  intros V. destruct (follows given given') eqn:F; [|discriminate]. intros G P s A H.
  apply (follows_sound _ _ G P s A), Forall_app. split; [exact H|]. exact (V P s A (follows_sound _ _ F P s A H)).
Qed.

Fixpoint implying {P : Problem} s given (Q : Prop) :=
  match given with [] => Q | c :: rest => true_in s c -> implying s rest Q end.
Lemma unfolded {given c} : valid given [c] -> forall (P : Problem) s, admissible s -> implying s given (true_in s c).
Proof.
  intros V P s A. assert (H : Forall (true_in s) given -> true_in s c) by (intros H; exact (Forall_inv (V P s A H))).
  clear V. induction given; cbn; auto.
Qed.

(* A name that a statement does not use is the index 0 or the number 1. *)
Fixpoint scope_of (values : list (name * value)) : scope := match values with
  | [] => fun x => if is_index x then index_value 0 else real_value 1
  | (x, v) :: rest => assigned (scope_of rest) x v end.
Ltac admissible := split; [first [assumption | exact n_positive] | split; [first [assumption | exact m_positive] |
  split; [|intros []; first [discriminate | reflexivity]];
  intros [];
  lazy [has_its_sign is_index scope_of assigned same_name name_code constant_code Pos.eqb real_of real_value];
  first [exact Rlt_0_1 | exact Rle_0_1 | assumption]]].

(* A statement in real variables is true of any problem, and here is one. *)
Lemma flat g' : (forall z, g' z = 0) -> has_slope (fun _ => 0) g'.
Proof.
  intros H. split; [now apply continuity_const|]. exists []. intros. rewrite H. apply derivable_pt_lim_const.
Qed.
Definition no_problem : Problem.
Proof.
  refine (Build_Problem (Build_Sizes 1 1 0 Nat.lt_0_1 Nat.lt_0_1) origin (fun _ => 1) (fun _ => or_introl eq_refl)
    point_zero 1 Rlt_0_1 (fun _ _ => 0) (fun _ _ => origin) _ _ (fun _ => 1) (fun _ => or_introl eq_refl) _ _
    (flat (fun _ => 0) (fun _ => eq_refl))); [intros; apply flat; intros; apply Rplus_0_l | now repeat split].
Qed.

Definition met c := exists s, @true_in no_problem s c.
Lemma restated_point {conditions c} : (forall P : Problem, exists s, admissible s /\ Forall (true_in s) conditions) ->
  follows conditions [c] = true -> met c.
Proof.
  intros S F. destruct (S no_problem) as (s & A & H). exists s. exact (Forall_inv (follows_sound _ _ F _ s A H)).
Qed.

(* To compare a tree with a statement, Coq should unfold these, and never what exp or risk stand for. *)
Strategy expand [implying true_in meaning of_leaf of_unary of_binary of_binder assumed function_of rational scope_of
  assigned real_of weights_of point_of index_of truth_of real_value weights_value point_value index_value truth_value].
