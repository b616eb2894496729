(* The check of a derivation. A step states a fact, and names those that lead from its conditions to its conclusions.
   They are matched in normal form, so none has to be written just as the derivation has it. *)
From GdVerify Require Export Normal.
From GdVerify Require Import Vectors Principles.

Inductive citation :=
| ByStep (k : nat)                                                             (* the fact of an earlier step *)
| ByInstance (k : nat) (values : list (name * tree))
| ByLaw {given then_} (law : valid given then_) (values : list (name * tree)).  (* or a lemma from elsewhere *)
Inductive argument :=
| Citing (citations : list citation)
| ByPrinciple {names cases result} (rule : principle names cases result) (proofs : list (list citation))
    (citations : list citation).

(* Its conditions and conclusions are positions in a table, so that each is put in normal form only once. *)
Record inference := Inferred { conditions_at : list nat; conclusions_at : list nat; reason : argument }.

Module Check.

(* A condition with its conjuncts in normal form. What is known at any point is a list of such conjuncts. *)
Definition prepared : Type := tree * list tree.
Definition prepare c : prepared := (c, facts_of c).
Definition fact : Type := list prepared * list prepared.

Definition every_one {T} (test : T -> bool) items := negb (some (fun u => negb (test u)) items).
Definition all_known known : list prepared -> bool :=
  every_one (fun '(c, parts) => if every_one (fun part => member part known) parts then true else shown known c).
Definition learnt (conditions : list prepared) known := flat_map snd conditions ++ known.
Definition applied known (c : sequent) :=
  if every_one (shown known) (fst c) then learnt (map prepare (snd c)) known else known.

(* What must be true for a name to take a value. *)
Definition admits x v := match x, v with
  | Sample, (Name Sample | Leaf (Index _)) => needs v
  | Sample, Bind Worst _ (Leaf Samples) _ | Now, (Leaf (Index _) | Unary Next _) | (Named _ | Start), _ => []
  | Constant (Alpha | Gamma | Scale), _ => [above_zero v] | Constant _, _ => [from_zero v]
  | _, _ => [Leaf Bottom] end.
Definition instance values (given then_ : list tree) : sequent :=
  let at_values otherwise c := match substitute values c with Some c => c | None => Leaf otherwise end in
  (flat_map (fun '(x, v) => admits x v) values ++ map (at_values Bottom) given, map (at_values Top) then_).

Section Facts.
Variable facts : list fact.

Definition cite known citation := match citation with
  | ByStep k =>
    let (given, then_) := nth k facts ([], []) in if all_known known given then learnt then_ known else known
  | ByInstance k values =>
    let (given, then_) := nth k facts ([], []) in applied known (instance values (map fst given) (map fst then_))
  | @ByLaw given then_ _ values => applied known (instance values given then_) end.

Fixpoint settles known (cases : list sequent) proofs := match cases with
  | [] => true
  | (given, then_) :: rest =>
    every_one (shown (fold_left cite (hd [] proofs) (learnt (map prepare given) known))) then_
    && settles known rest (tl proofs) end.
Definition free_of names := filter (fun c => negb (existsb (fun x => depends x c) names)).

Definition argue known argument := match argument with
  | Citing citations => fold_left cite citations known
  | @ByPrinciple names cases result _ proofs citations =>
    fold_left cite citations (if settles (free_of names known) cases proofs then applied known result else known) end.
Definition shows (c : fact) argument := all_known (argue (learnt (fst c) []) argument) (snd c).
End Facts.

Definition picked table := map (fun k => nth k table (prepare (Leaf Top))).
Fixpoint derives table facts steps last argument := match steps with
  | [] => shows facts last argument
  | Inferred given then_ reason :: rest => let c := (picked table given, picked table then_) in
    if shows facts c reason then derives table (facts ++ [c]) rest last argument else false end.

(** * Soundness *)

Definition are_prepared conditions := conditions = map prepare (map fst conditions).
Definition is_fact (c : fact) :=
  are_prepared (fst c) /\ are_prepared (snd c) /\ valid (map fst (fst c)) (map fst (snd c)).

Lemma unprepared conditions : map fst (map prepare conditions) = conditions.
Proof. rewrite map_map. apply map_id. Qed.
Lemma prepare_prepared conditions : are_prepared (map prepare conditions).
Proof. red. now rewrite unprepared. Qed.
Lemma picked_prepared table positions : are_prepared (picked (map prepare table) positions).
Proof.
  unfold picked. rewrite (map_ext _ _ (map_nth prepare table _)), <- (map_map _ prepare). apply prepare_prepared.
Qed.
Lemma every_one_sound {T} (test : T -> bool) (Q : T -> Prop) items :
  (forall u, test u = true -> Q u) -> every_one test items = true -> Forall Q items.
Proof. intros H E. apply Forall_forall. intros u I. now apply H, negb_false_iff, (none_spec _ _ u E). Qed.

Section Soundness.
Context {P : Problem} facts (F : Forall is_fact facts).
Notation hold s := (Forall (true_in s)).

Lemma learnt_sound s conditions known : admissible s -> hold s conditions -> hold s known ->
  hold s (learnt (map prepare conditions) known).
Proof.
  intros A H K. apply Forall_app. split; trivial. apply Forall_flat_map, Forall_map. revert H. apply Forall_impl.
  intros c. now apply facts_of_true.
Qed.

Lemma all_shown_sound s known wanted : admissible s -> hold s known ->
  every_one (shown known) wanted = true -> hold s wanted.
Proof. intros A K. apply every_one_sound. intros c. now apply shown_sound. Qed.

Lemma all_known_sound s known wanted : admissible s -> hold s known ->
  all_known known (map prepare wanted) = true -> hold s wanted.
Proof.
  intros A K E. apply Forall_forall. intros c I. apply (in_map prepare), (none_spec _ _ _ E), negb_false_iff in I.
  cbn [prepare] in I. destruct every_one eqn:M in I; [|now apply (shown_sound s known)].
  apply facts_of_true; trivial. revert M. apply every_one_sound. intros part. now apply member_true.
Qed.

Lemma applied_sound s known c : admissible s -> hold s known -> met s c -> hold s (applied known c).
Proof. intros A K M. unfold applied. destruct every_one eqn:E; eauto using learnt_sound, all_shown_sound. Qed.

Lemma admits_sound s x v : hold s (admits x v) -> admissible s -> fits x (meaning s v).
Proof.
  intros H A. destruct x as [|c| | | |]; try exact I;
    [destruct c; exact (Forall_inv H) | | now apply Forall_inv in H |].
  - destruct v as [[]|[| | | |[]| | | | | | | |]| | | |[] ? [|[]| | | | |]|]; try now apply Forall_inv in H.
    + exact (proj1 (admissible_fits s) A Sample).
    + exists O. split; [reflexivity | apply n_positive].
    + eexists. split; [reflexivity|]. apply INR_le. rewrite INR_IZR_INZ. exact (Forall_inv H).
    + eexists. split; [reflexivity | apply worst_lt, n_positive].
  - destruct v as [|[]|[]| | | |]; try (now apply Forall_inv in H); now eexists.
Qed.

Lemma instance_sound s values given then_ : admissible s -> valid given then_ -> met s (instance values given then_).
Proof.
  intros A V [admitted G]%Forall_app. cbn [snd instance]. rewrite Forall_map in G. rewrite Forall_map.
  eapply Forall_impl; [|apply (V P (substituted s values))].
  - intros c. unfold true_in. destruct substitute eqn:E; [now rewrite (substitute_meaning _ _ _ _ E) | easy].
  - clear G. apply admissible_fits. intros x. unfold substituted.
    induction values as [|[y v] rest IH]; [now apply admissible_fits|]. apply Forall_app in admitted as [].
    cbn [value_for]. destruct (same_name_spec x y) as [->|]; [now apply admits_sound | auto].
  - revert G. apply Forall_impl. intros c. unfold true_in.
    destruct substitute eqn:E; [now rewrite (substitute_meaning _ _ _ _ E) | easy].
Qed.

Lemma cite_sound s citations : admissible s ->
  forall known, hold s known -> hold s (fold_left (cite facts) citations known).
Proof.
  assert (at_k : forall k, is_fact (nth k facts ([], []))).
  { intros k. edestruct nth_in_or_default as [I| ->]; [exact (proj1 (Forall_forall _ _) F _ I) | easy]. }
  intros A. induction citations as [|c rest IH]; intros known K; trivial. apply IH.
  destruct c as [k|k|]; cbn [cite]; try (destruct (at_k k) as (G & T & V), (nth k facts _) as [given then_]);
    try (apply applied_sound, instance_sound; assumption).
  cbn [fst snd] in *. rewrite G, T. destruct all_known eqn:E; eauto using learnt_sound, all_known_sound.
Qed.

Lemma settles_sound s known cases : admissible s -> hold s known ->
  forall proofs, settles facts known cases proofs = true -> Forall (met s) cases.
Proof.
  intros A K. induction cases as [|[given then_] rest IH]; intros proofs H; trivial. apply andb_prop in H as [E H].
  constructor; [|eauto]. intros G. revert E. now apply all_shown_sound, cite_sound, learnt_sound.
Qed.

Lemma free_of_sound s s' names known : differs_in names s s' -> hold s known -> hold s' (free_of names known).
Proof.
  rewrite !Forall_forall. intros D K c [I N%negb_true_iff]%filter_In. unfold true_in.
  rewrite (meaning_depends c s' s); [now apply K|]. intros x X. apply D, not_true_is_false.
  intros (y & Y & E)%existsb_exists. destruct (same_name_spec x y) as [->|]; [|easy].
  rewrite (proj2 (existsb_exists _ _)) in N; [easy | now exists y].
Qed.

Lemma argue_sound s known argument : admissible s -> hold s known -> hold s (argue facts known argument).
Proof.
  intros A K. destruct argument as [|names cases result rule]; apply cite_sound; trivial.
  destruct settles eqn:E; trivial. apply applied_sound, rule; trivial.
  intros s' A' D. eapply settles_sound, E; eauto using free_of_sound.
Qed.
End Soundness.

Lemma shows_sound facts c argument : Forall is_fact facts -> are_prepared (fst c) -> are_prepared (snd c) ->
  shows facts c argument = true -> is_fact c.
Proof.
  unfold shows. intros F G T H. repeat split; trivial. intros P s A given. revert H. rewrite G, T at 1.
  now apply all_known_sound, argue_sound, learnt_sound.
Qed.

Lemma derives_sound table steps last argument : are_prepared (fst last) -> are_prepared (snd last) ->
  forall facts, Forall is_fact facts -> derives (map prepare table) facts steps last argument = true -> is_fact last.
Proof.
  intros G T. induction steps as [|[given then_ reason] rest IH]; intros facts F; cbn [derives];
    [now apply shows_sound|].
  destruct shows eqn:E; [|easy]. apply IH, Forall_app. split; trivial. constructor; trivial.
  revert E. apply shows_sound; trivial; apply picked_prepared.
Qed.
End Check.

Lemma derivation_sound table steps argument given then_ (all := fun cs => map Check.prepare (map explicit cs)) :
  Check.derives (all table) [] steps (all given, all then_) argument = true ->
  valid (map explicit given) (map explicit then_).
Proof.
  intros (_ & _ & V)%Check.derives_sound; trivial; try apply Check.prepare_prepared.
  unfold all in V. cbn [fst snd] in V. now rewrite !Check.unprepared in V.
Qed.
