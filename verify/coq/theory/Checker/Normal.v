(* When one formula follows from others by its form alone. *)
From Coq Require Import Classical.
From GdVerify Require Export Needs.
From GdVerify Require Import Vectors Polynomials Signs Conditions Canonical.

(** * Entailment between normal forms *)

Fixpoint some {T} (test : T -> bool) items :=
  match items with [] => false | u :: rest => if test u then true else some test rest end.
Definition member c := some (same c).
Definition known_signs facts u :=
  fold_right (fun c A => match related c with Some (B, v) => if same u v then meet A B else A | None => A end)
    any facts.
Definition by_signs (signs : tree -> sign_set) c :=
  match related c with Some (A, u) => subset (signs u) A | None => false end.
Definition inside x limit := flat_map (fun c => match c with
  | Bind Every y l body => if same (Bind Every y l zero) (Bind Every x limit zero) then [body] else []
  | _ => [] end ++ if depends x c then [] else [c]).

Section Cases.
Context (shallower : list tree -> tree -> bool).
Definition by_cases facts goal := some (fun c => match members Or c [] with
  | [_] => false
  | cases => negb (some (fun case =>
    if shallower facts (negated case) then false else negb (shallower (members And case facts) goal)) cases)
  end) facts.
Fixpoint directly facts goal :=
  if member goal facts then true else if match goal with
    | Leaf Top => true
    | Binary And u v => if directly facts u then directly facts v else false
    | Binary Or u v => if directly facts u then true else directly (members And (negated u) facts) v
    | Bind Every x limit body => directly (inside x limit facts) body
    | _ => by_signs (known_signs facts) goal end then true
  else if member (Leaf Bottom) facts then true else by_cases facts goal.
End Cases.
Fixpoint with_cases depth facts goal := match depth with O => false | S k => directly (with_cases k) facts goal end.
Definition entails := with_cases 3.

(** * Entailment of a condition as it is written, where a square still shows its sign *)

Fixpoint evident (holds : tree -> bool) c := match c with
  | Leaf Top => true
  | Binary And u v => if evident holds u then evident holds v else false
  | Binary Or u v =>
    if holds c then true else if evident holds u then true else evident (fun z => holds (Binary Or u z)) v
  | Bind Every x limit body => if is_constant x then holds c else evident (fun z => holds (Bind Every x limit z)) body
  | _ => if holds c then true else by_signs (signs holds) c end.

(** * Cancelling, as sympy does where it writes out a name *)

Fixpoint factors u rest := match u with Binary (Times | Over) v w => factors v (factors w rest) | _ => u :: rest end.
Fixpoint without (inverted : bool) factor u := if negb inverted && same factor u then Some one else match u with
  | Binary ((Times | Over) as head) v w => match without inverted factor v with
    | Some v => Some (Binary head v w)
    | None =>
      option_map (Binary head v) (without (match head with Over => negb inverted | _ => inverted end) factor w) end
  | _ => None end.
Definition cancel holds factor u := match without false factor u with
  | Some v => match without true factor v with Some w => if has (signs holds factor) Eq then u else w | None => u end
  | None => u end.
Fixpoint cancelled holds u := match u with
  | Unary head v => Unary head (cancelled holds v)
  | Binary head v w => let u := Binary head (cancelled holds v) (cancelled holds w) in
    match head with Times | Over => Binary Times one (fold_right (cancel holds) u (factors u [])) | _ => u end
  | _ => u end.

(** * Entailment *)

(* The conjuncts of a condition's normal form. They can be kept, and joined with those of other conditions. *)
Definition facts_of c := members And (normal c) [].
Definition size_facts :=
  Eval vm_compute in map (fun k => normal (Binary AtMost one (Unary Count (Leaf k)))) [Samples; Neurons].
Definition holds_by facts c := entails (size_facts ++ facts) (normal c).
Definition shown facts c := evident (holds_by facts) (plain c).

Definition conjuncts := fold_right (fun c => members And (plain c)) [].
Definition follows (given then_ : list tree) : bool :=
  let given := conjuncts given in
  match filter (fun c => if member c given then false else negb (evident (fun _ => false) c)) (conjuncts then_) with
  | [] => true
  | goals => let facts := flat_map facts_of given in
    negb (some (fun c => negb (if shown facts c then true else shown facts (cancelled (holds_by facts) c))) goals) end.

(** * Soundness *)

Lemma lazy_or (b b' : bool) (Q : Prop) : (b = true -> Q) -> (b' = true -> Q) -> (if b then true else b') = true -> Q.
Proof. destruct b; auto. Qed.
Lemma some_spec {T} (test : T -> bool) items : some test items = true <-> exists u, In u items /\ test u = true.
Proof.
  rewrite <- existsb_exists.
  now replace (some test items) with (existsb test items) by (induction items; cbn; now rewrite <- ?IHitems).
Qed.
Lemma none_spec {T} (test : T -> bool) items u : negb (some test items) = true -> In u items -> test u = false.
Proof. intros E I. destruct (test u) eqn:F; trivial. now rewrite (proj2 (some_spec _ _)) in E by eauto. Qed.

Section Soundness.
Context {P : Problem}.
Notation all_true s := (Forall (true_in s)).
Definition is_sound (test : list tree -> tree -> bool) goal :=
  forall s facts, all_true s facts -> test facts goal = true -> true_in s goal.

Lemma conjuncts_true s c facts : all_true s (members And c facts) <-> true_in s c /\ all_true s facts.
Proof. now apply members_test. Qed.
Lemma member_true c : is_sound (fun facts c => member c facts) c.
Proof. intros s facts H (u & I & <-%same_eq)%some_spec. now apply (proj1 (Forall_forall _ _) H). Qed.
Lemma by_signs_true s signs c : (forall u, among (signs u) (real s u)) -> by_signs signs c = true -> true_in s c.
Proof.
  unfold by_signs. intros H E. destruct (related c) as [[A u]|] eqn:F; [|discriminate].
  now apply (related_true s _ _ _ F), (has_subset _ _ _ E).
Qed.
Lemma known_signs_among s facts u : all_true s facts -> among (known_signs facts u) (real s u).
Proof.
  induction 1 as [|c facts H]; [apply has_any|]. cbn. destruct (related c) as [[B v]|] eqn:E; trivial.
  destruct (same u v) eqn:F; trivial. apply same_eq in F as <-. apply has_meet; trivial. now apply (related_true s c).
Qed.
Lemma inside_true s x limit facts k : all_true s facts -> (k < index_of (meaning s limit))%nat ->
  all_true (assigned s x (index_value k)) (inside x limit facts).
Proof.
  intros H K. apply Forall_flat_map. revert H. apply Forall_impl. intros c H. apply Forall_app. split.
  - destruct c as [| | | | |[]|]; trivial. destruct (same _ _) eqn:E; trivial.
    apply same_eq in E as [= -> ->]. constructor; trivial. now apply H.
  - destruct (depends x c) eqn:E; constructor; trivial. unfold true_in. now rewrite meaning_without.
Qed.

Lemma by_cases_sound shallower goal : (forall c, is_sound shallower c) -> is_sound (by_cases shallower) goal.
Proof.
  intros sound s facts H (c & I & E)%some_spec. apply NNPP. intros N.
  apply (members_test Or (fun c => ~ true_in s c)) with (u := c) (set := []);
    [cbn; tauto | | now apply (proj1 (Forall_forall _ _) H)].
  apply Forall_forall. intros case J T. destruct (members Or c []) as [|? [|]]; try easy.
  apply (none_spec _ _ case) in E; trivial.
  cbn beta in E. destruct (shallower facts _) eqn:F; [now apply (sound _ s), negated_true in F|].
  apply negb_false_iff, (sound _ s) in E; auto. now apply conjuncts_true.
Qed.
Lemma directly_sound shallower goal : (forall c, is_sound shallower c) -> is_sound (directly shallower) goal.
Proof.
  intros sound. induction goal; intros s facts H; cbn [directly];
    (apply lazy_or; [now apply member_true|]); apply lazy_or;
    try (apply lazy_or; [now intros []%(member_true _ s) | now apply by_cases_sound]);
    pose proof (fun c => by_signs_true s _ c (fun u => known_signs_among s facts u H)) as K; try exact (K _).
  - now destruct head; try exact (K _).
  - destruct head; try exact (K _).
    + destruct (directly _ _ goal1) eqn:E; [split; [eapply IHgoal1 | eapply IHgoal2]; eauto | discriminate].
    + apply lazy_or; [left; eapply IHgoal1; eauto|]. destruct (classic (true_in s goal1)); [now left | right].
      eapply IHgoal2; [|eassumption]. now rewrite conjuncts_true, negated_true.
  - destruct head; try exact (K _). intros E k I. eapply IHgoal2; [|exact E]. now apply inside_true.
Qed.
Lemma entails_sound goal : is_sound entails goal.
Proof. unfold entails. generalize 3%nat. intros depth. revert goal.
  induction depth; intros goal; [easy | now apply directly_sound]. Qed.

Lemma evident_sound c :
  forall holds s, signed s -> (forall z, holds z = true -> true_in s z) -> evident holds c = true -> true_in s c.
Proof.
  induction c as [|[]| |[]| |[]|]; intros holds s G H; cbn [evident];
    try exact (lazy_or _ _ _ (H _) (by_signs_true s _ _ (fun u => signs_among u holds s G H))); [easy|..].
  - destruct (evident _ c1) eqn:E; [split; [eapply IHc1 | eapply IHc2]; eauto | discriminate].
  - destruct (holds _) eqn:K; auto. destruct (evident _ c1) eqn:E; [left; eapply IHc1; eauto|]. intros F.
    destruct (classic (true_in s c1)); [now left | right]. revert F. apply IHc2; trivial. now intros z [|]%H.
  - destruct (is_constant x) eqn:K; auto. intros E k I. revert E.
    apply IHc2; [now apply signed_assigned|]. intros z F%H. now apply F.
Qed.

Lemma without_real s factor u : forall inverted v, without inverted factor u = Some v ->
  real s u = real s v * if inverted then / real s factor else real s factor.
Proof.
  induction u; intros b w; cbn [without]; (destruct (_ && _) eqn:E;
    [apply andb_prop in E as [->%negb_true_iff ->%same_eq]; intros [= <-]; symmetry; apply Rmult_1_l|]);
      try discriminate.
  destruct head; try discriminate; (destruct (without b factor u1) eqn:F;
    [apply IHu1 in F | clear F; destruct (without _ _ u2) eqn:F; [apply IHu2 in F | discriminate]]);
    intros [= <-]; cbn; rewrite F; unfold Rdiv; try ring.
  destruct b; cbn; rewrite Rinv_mult, ?Rinv_inv; ring.
Qed.
Lemma cancelled_meaning holds s u :
  signed s -> (forall c, holds c = true -> true_in s c) -> meaning s (cancelled holds u) = meaning s u.
Proof.
  intros G H.
  assert (K : forall v items, meaning s (Binary Times one (fold_right (cancel holds) v items)) = real_value (real s v)).
  { intros v items. apply (f_equal real_value). etransitivity; [apply Rmult_1_l|].
    fold meaning. induction items as [|z items <-]; trivial.
    cbn [fold_right]. generalize (fold_right (cancel holds) v items). intros w. unfold cancel.
    destruct (without false _ _) eqn:E; trivial. destruct (without true _ _) eqn:F; trivial.
    destruct (has _ Eq) eqn:Z; trivial.
    rewrite (without_real s _ _ _ _ E), (without_real s _ _ _ _ F), Rmult_assoc, Rinv_l, Rmult_1_r; trivial.
    intros N%(sign_is Eq). now rewrite <- N, signs_among in Z. }
  induction u; trivial; cbn [cancelled]; [|destruct head; rewrite ?K]; cbn [meaning]; now rewrite ?IHu, ?IHu1, ?IHu2.
Qed.

Lemma facts_of_true s c : admissible s -> all_true s (facts_of c) <-> true_in s c.
Proof. intros G. unfold facts_of. rewrite conjuncts_true, normal_true by (intros ?; apply G). now split. Qed.
Lemma holds_by_true s facts c : signed s -> all_true s facts -> holds_by facts c = true -> true_in s c.
Proof.
  intros G H E. apply (proj1 (normal_true s c G)). revert E. apply entails_sound.
  pose proof n_one. pose proof m_one. do 2 (constructor; [cbn; lra|]). exact H.
Qed.
Lemma shown_sound s facts c : admissible s -> all_true s facts -> shown facts c = true -> true_in s c.
Proof.
  intros (_ & _ & G & _) H. unfold true_in. rewrite <- plain_meaning.
  exact (evident_sound _ _ s G (fun z => holds_by_true s facts z G H)).
Qed.
Lemma conjuncts_all s conditions : all_true s (conjuncts conditions) <-> all_true s conditions.
Proof.
  induction conditions as [|c rest IH]; [easy|]. cbn [conjuncts fold_right].
  rewrite conjuncts_true, Forall_cons_iff, <- IH.
  unfold true_in. now rewrite plain_meaning.
Qed.
End Soundness.

Lemma follows_sound given then_ : follows given then_ = true -> valid given then_.
Proof.
  unfold follows. intros E P s A H%conjuncts_all. assert (G : signed s) by (intros ?; apply A).
  apply conjuncts_all, Forall_forall. intros c I.
  destruct (member c (conjuncts given)) eqn:M; [now apply (member_true c s _ H)|].
  destruct (evident (fun _ => false) c) eqn:V; [revert V; now apply evident_sound|].
  set (goals := filter _ _) in E. assert (J : In c goals) by (apply filter_In; now rewrite M, V).
  destruct goals; [easy|]. apply (none_spec _ _ c), negb_false_iff in E; trivial. revert E. set (facts := flat_map _ _).
  assert (F : Forall (true_in s) facts)
    by (apply Forall_flat_map; revert H; apply Forall_impl; intros z; now apply facts_of_true).
  apply lazy_or; [now apply shown_sound|]. intros E%(shown_sound s _ _ A F). unfold true_in in *.
  now rewrite (cancelled_meaning _ s c G (fun z => holds_by_true s facts z G F)) in E.
Qed.
