(* The facts of a derivation that rest on no others. They are true of trees whether or not these have values. *)
From Coq Require Import FunctionalExtensionality.
From GdVerify Require Export Needs.
From GdVerify Require Import Vectors.

Module Notations.
Declare Scope tree_scope.
Delimit Scope tree_scope with tree.
Bind Scope tree_scope with tree.
Infix "+" := (Binary Plus) : tree_scope.
Infix "-" := (Binary Less) : tree_scope.
Infix "*" := (Binary Times) : tree_scope.
Infix "/" := (Binary Over) : tree_scope.
Notation "- u" := (Unary Minus u) : tree_scope.
Notation "u ^ k" := (Unary (Repeated k) u) : tree_scope.
Infix "<=" := (Binary AtMost) : tree_scope.
Infix "<" := (Binary Below) : tree_scope.
Infix "==" := (Binary Equal) : tree_scope.
Notation "# z" := (numeral z) (at level 1, z at level 1) : tree_scope.
End Notations.
Import Notations.

Inductive range := OfSamples | OfNeurons.
Definition index_in range := match range with OfSamples => Sample | OfNeurons => Neuron end.
Definition size_of range := Leaf match range with OfSamples => Samples | OfNeurons => Neurons end.
Definition over head range := Bind head (index_in range) (size_of range).
Definition so_far head := Bind head Now (Name Now).
Definition count range := Unary Count (size_of range).
Definition weights := Binary Iterate (Name Start) (Name Now).
Definition assuming which := Unary (Assumed which) #0.
Definition difference u v := Binary WeightsPlus u (Binary WeightsTimes #(-1) v).

(* Names that no variable has, since the code of a variable's name is at least that of a letter. *)
Definition any_weights := Named 1.
Definition any_point := Named 2.
Definition any_real := Named 3.
Definition other_real := Named 4.
Definition hole := Named 5.

(* A side condition on the form of trees, as a premise. *)
Definition provided (is_met : bool) := Leaf (if is_met then Top else Bottom).

(* The tree with some parts replaced, but none at another step. Nothing relies on what this does. *)
Fixpoint rewritten (change : tree -> option tree) u := match change u with Some v => v | None =>
  let under x body := match x with Now => body | _ => rewritten change body end in
  match u with
  | Name _ | Leaf _ => u | Unary head u => Unary head (rewritten change u)
  | Binary head u v => Binary head (rewritten change u) (rewritten change v)
  | Cases u v w => Cases (rewritten change u) (rewritten change v) (rewritten change w)
  | Bind head x u body => Bind head x (rewritten change u) (under x body)
  | Let x u body => Let x (rewritten change u) (under x body) end end.
Definition to_hole part u := if same part u then Some (Name hole) else None.

Section Scopes.
Context {P : Problem}.

Definition fits x v := match x with
  | Sample => exists i, v = index_value i /\ (i < n)%nat | Neuron => exists j, v = index_value j /\ (j < m)%nat
  | Now => exists t, v = index_value t | Constant c => has_its_sign c (real_of v) | _ => True end.
Lemma admissible_fits s : admissible s <-> forall x, fits x (s x).
Proof.
  split; [intros (I & J & signs & whole) []; cbn; eauto | intros H].
  destruct (H Sample) as (i & I & ?), (H Neuron) as (j & J & ?), (H Now) as (t & T). unfold admissible.
  repeat split; [now rewrite I | now rewrite J | exact (fun c => H (Constant c)) |].
  intros []; try discriminate; now rewrite ?I, ?J, ?T.
Qed.
Lemma assigned_fits s x v : admissible s -> fits x v -> admissible (assigned s x v).
Proof. rewrite !admissible_fits. intros A F z. unfold assigned. now destruct (same_name_spec z x) as [->|]. Qed.

Lemma assigned_same s x v : s x = v -> assigned s x v = s.
Proof. intros <-. extensionality z. unfold assigned. now destruct (same_name_spec z x) as [->|]. Qed.
Lemma assigned_twice s x v v' : assigned (assigned s x v) x v' = assigned s x v'.
Proof. extensionality z. unfold assigned. now destruct (same_name z x). Qed.
Lemma assigned_here s x v : assigned s x v x = v.
Proof. unfold assigned. now destruct (same_name_spec x x). Qed.

Lemma in_range s range : admissible s ->
  exists i, assigned s (index_in range) (index_value i) = s /\ (i < index_of (meaning s (size_of range)))%nat.
Proof.
  rewrite admissible_fits. intros A. specialize (A (index_in range)).
  destruct range, A as (i & E%assigned_same & I); now exists i.
Qed.
Lemma at_now s : admissible s -> assigned s Now (index_value (index_of (s Now))) = s.
Proof. rewrite admissible_fits. intros A. apply assigned_same. now destruct (A Now) as (t & ->). Qed.
Lemma provided_true s is_met : true_in s (provided is_met) -> is_met = true.
Proof. now destruct is_met. Qed.
End Scopes.

(* Turns `Forall` of a written list into its parts, in a premise and in the goal. *)
Ltac premises H := repeat (let part := fresh "given" in apply Forall_cons_iff in H as [part H]).
Ltac conclusions := repeat apply Forall_cons; try apply Forall_nil.
Ltac law := intros P s A H; premises H; conclusions; unfold true_in in * |-; unfold true_in.

(** * Samples and neurons *)

Definition averaged range c := match c with
  | Binary ((AtMost | Below | Equal) as head) u v => Binary head (over Mean range u) (over Mean range v)
  | _ => Leaf Top end.
Lemma mean_law range c : valid [over Every range c] [averaged range c].
Proof.
  law. destruct (in_range s range A) as (i & _ & I). destruct c as [| | |[]| | |]; try exact Logic.I.
  - now apply mean_le. - apply mean_lt; [exact (Nat.lt_lt_0 _ _ I) | assumption]. - now apply mean_eq.
Qed.

Lemma term_law e : valid [over Every OfSamples (#0 <= e)] [e <= count OfSamples * over Mean OfSamples e]%tree.
Proof.
  law. destruct (in_range s OfSamples A) as (i & E & I). cbn in *. rewrite <- sum_mean. rewrite <- E at 1.
  now apply (sum_term n (fun i => real_of (meaning (assigned s Sample (index_value i)) e))).
Qed.

Lemma each_law c : valid [over Every OfSamples c] [c].
Proof. law. destruct (in_range s OfSamples A) as (i & E & I). rewrite <- E. exact (given i I). Qed.

Lemma least_law e : valid [] [Let Sample (over Worst OfSamples e) e <= e]%tree.
Proof.
  law. destruct (in_range s OfSamples A) as (i & E & I). cbn in *. rewrite <- E at 2.
  now apply (least_le n (fun i => real_of (meaning (assigned s Sample (index_value i)) e))).
Qed.

Lemma two_samples_law e : valid [count OfSamples == #2]%tree
  [#2 * over Mean OfSamples e == Let Sample (Leaf (Index 0)) e + Let Sample (Leaf (Index 1)) e]%tree.
Proof. law. cbn in *. replace n with 2%nat by now apply INR_eq. unfold mean. cbn. lra. Qed.

(** * Vectors *)

Inductive space := OfWeights | OfPoints.
Definition product space := Binary match space with OfWeights => Inner | OfPoints => Dot end.
Definition length_in space := Unary match space with OfWeights => Norm | OfPoints => PointNorm end.

Lemma square_law space u : valid [] [length_in space u ^ 2 == product space u u; #0 <= product space u u]%tree.
Proof.
  destruct space; law; [symmetry; apply inner_self | apply inner_nonneg | symmetry; apply dot_self | apply dot_nonneg].
Qed.

Lemma cauchy_law space u v :
  valid [] [Unary (Of Abs) (product space u v) <= length_in space u * length_in space v]%tree.
Proof. destruct space; law; [apply inner_cauchy | apply dot_cauchy]. Qed.

(** * Parts that may stand for each other *)

(* Weights of norm 0 are the origin only in the entries that count. So a tree must look at no others. *)
Fixpoint is_local u := match u with
  | Name _ | Leaf _ => true | Unary _ u => is_local u
  | Binary head u v => is_local u && is_local v && match head with Block => same v (Name Neuron) | _ => true end
  | Cases u v w => is_local u && is_local v && is_local w
  | Bind head x u body => is_local u && is_local body &&
      if same_name Neuron x then same u (Leaf Neurons) && match head with Mean | Every => true | _ => false end
      else true
  | Let x u body => is_local u && is_local body && negb (same_name Neuron x) end.

Fixpoint is_condition u := match u with
  | Unary Not _ | Binary (AtMost | Below | Or) _ _ | Bind (Every | Reached) _ _ _ => true
  | Let _ _ body => is_condition body | _ => false end.

(* The tree with Top for each of these conditions in it. *)
Fixpoint granted conditions u := if is_condition u && existsb (same u) conditions then Leaf Top else
  let under x := granted (filter (fun c => negb (depends x c)) conditions) in
  match u with
  | Name _ | Leaf _ => u | Unary head u => Unary head (granted conditions u)
  | Binary head u v => Binary head (granted conditions u) (granted conditions v)
  | Cases u v w => Cases (granted conditions u) (granted conditions v) (granted conditions w)
  | Bind head x u body => Bind head x (granted conditions u) (under x body)
  | Let x u body => Let x (granted conditions u) (under x body) end.

Section Locality.
Context {P : Problem}.

Record alike u v := { same_real : real_of u = real_of v; same_weights : agree (weights_of u) (weights_of v);
  same_point : every d (fun k => point_of u k = point_of v k); same_index : index_of u = index_of v;
  same_truth : truth_of u <-> truth_of v }.
Lemma alike_refl u : alike u u.
Proof. now split. Qed.

Lemma dot_local p p' q q' : every d (fun k => p k = p' k) -> every d (fun k => q k = q' k) -> dot p q = dot p' q'.
Proof. intros H H'. apply sum_eq. intros k K. now rewrite H, H'. Qed.
Lemma inner_local u u' v v' : agree u u' -> agree v v' -> inner u v = inner u' v'.
Proof. intros H H'. apply sum_eq. intros j J. apply dot_local; auto. Qed.
Lemma iterate_local u v t : agree u v -> agree (iterate u t) (iterate v t).
Proof.
  intros H. induction t; trivial. intros j J k K. cbn [iterate]. unfold add, point_add, scale, point_scale.
  now rewrite (IHt j J k K), (gradient_local _ _ IHt j J k K).
Qed.

(* Leaves the one field that counts. *)
Local Ltac by_fields := split; try (intros ? ?; reflexivity); try (intros ? ? ? ?; reflexivity); try reflexivity;
  cbn [real_of weights_of point_of index_of truth_of real_value weights_value point_value index_value truth_value].

Lemma unary_local head u v : alike u v -> alike (of_unary head u) (of_unary head v).
Proof.
  intros [R W D I T]. destruct head; cbn [of_unary]; rewrite ?R, ?I; try apply alike_refl; by_fields.
  - now apply gradient_local. - unfold norm. f_equal. now apply inner_local.
  - unfold point_norm. f_equal. now apply dot_local. - now rewrite T.
Qed.

Lemma binary_local head u u' v v' : alike u u' -> alike v v' -> (head = Block -> index_of v' < m)%nat ->
  alike (of_binary head u v) (of_binary head u' v').
Proof.
  intros [R W D I T] [R' W' D' I' T'] B.
  destruct head; cbn [of_binary]; rewrite ?R, ?R', ?I, ?I'; try apply alike_refl; by_fields; try now rewrite T, T'.
  1-2: intros j J k K; unfold add, scale, point_add, point_scale; now rewrite ?(W j J k K), (W' j J k K).
  1-2: intros k K; unfold point_add, point_scale; now rewrite ?(D k K), (D' k K).
  1: now apply inner_local. 1: now apply dot_local. 1-2: now apply f_local. 1: auto. now apply iterate_local.
Qed.

Lemma binder_local head k g h :
  (forall i, (match head with Mean | Every => i < k | _ => True end)%nat -> alike (g i) (h i)) ->
  alike (of_binder head k g) (of_binder head k h).
Proof.
  intros H. destruct head; cbn [of_binder]; by_fields;
    [apply sum_eq | apply mean_eq | apply worst_eq | apply every_iff | apply reached_iff | apply first_eq];
    intros i I; now apply H.
Qed.

Lemma condition_meaning u : is_condition u = true -> forall s, meaning s u = truth_value (true_in s u).
Proof. induction u as [| |[]|[]| |[]|]; intros C s; first [discriminate C | reflexivity | exact (IHu2 C _)]. Qed.

Lemma meaning_local u : forall conditions s s', is_local u = true -> (forall x, alike (s x) (s' x)) ->
  (index_of (s' Neuron) < m)%nat -> Forall (true_in s) conditions ->
  alike (meaning s u) (meaning s' (granted conditions u)).
Proof.
  assert (entered : forall s s' x v v', (forall z, alike (s z) (s' z)) -> alike v v' ->
    forall z, alike (assigned s x v z) (assigned s' x v' z)) by (intros; unfold assigned; now destruct same_name).
  assert (kept : forall s x v conditions, Forall (true_in s) conditions ->
    Forall (true_in (assigned s x v)) (filter (fun c => negb (depends x c)) conditions)).
  { intros s x v conditions. rewrite !Forall_forall. intros H c [I D%negb_true_iff]%filter_In. unfold true_in.
    rewrite meaning_without; [now apply H | trivial]. }
  assert (top : forall u conditions s s' v, Forall (true_in s) conditions -> alike (meaning s u) (meaning s' v) ->
    alike (meaning s u) (meaning s' (if is_condition u && existsb (same u) conditions then Leaf Top else v))).
  { clear. intros u conditions s s' v H. destruct (_ && _) eqn:E; trivial. intros _.
    apply andb_prop in E as [C (c & I & <-%same_eq)%existsb_exists]. rewrite (condition_meaning _ C).
    split; try easy. split; [easy | intros _; exact (proj1 (Forall_forall _ _) H _ I)]. }
  induction u; intros conditions s s' L H J C; apply (top _ conditions); trivial; fold granted; cbn [meaning].
  - apply H. - apply alike_refl. - apply unary_local; auto.
  - apply andb_prop in L as [[L1 L2]%andb_prop B]. apply binary_local; auto. intros ->. now apply same_eq in B as ->.
  - apply andb_prop in L as [[L1 L2]%andb_prop L3].
    destruct (IHu1 _ s s' L1 H J C), (IHu2 _ s s' L2 H J C) as [-> _ _ _ _], (IHu3 _ s s' L3 H J C) as [-> _ _ _ _].
    unfold If. do 2 destruct decide; try apply alike_refl; tauto.
  - apply andb_prop in L as [[L1 L2]%andb_prop L3]. destruct (IHu1 _ s s' L1 H J C) as [_ _ _ -> _].
    apply binder_local. intros i I. apply IHu2; auto using alike_refl. unfold assigned.
    destruct (same_name Neuron x); trivial. apply andb_prop in L3 as [->%same_eq L3]. now destruct head.
  - apply andb_prop in L as [[L1 L2]%andb_prop L3%negb_true_iff]. apply IHu2; auto. unfold assigned. now rewrite L3.
Qed.
End Locality.

Lemma at_origin_law e (body := rewritten (to_hole weights) e) : valid
  [provided (is_local body); Unary Norm weights == #0]%tree
  [Let hole weights body == Let hole (Leaf Origin) (granted [] body)]%tree.
Proof.
  clearbody body. intros P s A H. premises H. conclusions. apply provided_true in given.
  apply (meaning_local body [] (assigned s hole _) (assigned s hole _) given); [|apply A | constructor].
  intros z. unfold assigned. destruct same_name; [|apply alike_refl]. split; try easy. now apply norm_zero.
Qed.

(* A value that is put in under a binder brings its needs there. Where they hold, they may be left out or put back. *)
Lemma needs_law (is_restored : bool) values c (needed := flat_map needs values) :
  valid (provided (is_local c) :: (if is_restored then granted needed c else c) :: needed)
    [if is_restored then c else granted needed c].
Proof.
  intros P s A H. premises H. conclusions. apply provided_true in given.
  destruct is_restored; now apply (meaning_local c needed s s given (fun _ => alike_refl _) (proj1 (proj2 A)) H).
Qed.

(** * Steps *)

Lemma reaches_law c : valid [c] [so_far Reached c].
Proof. law. apply reached_now. cbn. now rewrite at_now. Qed.

Lemma unreached_law c : valid [Unary Not (so_far Reached c)] [so_far Every (Unary Not c); Unary Not c].
Proof. law; cbn in *; apply unreached, every_S in given as [before now]; [assumption | now rewrite at_now in now]. Qed.

(** * Definitions *)

Definition sample_point := Unary SamplePoint (Name Sample).
Definition label := Unary Label (Name Sample).
Definition neuron_sign := Unary NeuronSign (Name Neuron).
Definition output := Binary Output (Name Sample) weights.
Definition output_gradient := Binary OutputGradient (Name Sample).
Definition input i w := Binary Dot (Unary SamplePoint i) (Binary Block w (Name Neuron)).
Definition pulled u := (- over Mean OfSamples (Unary (Of Sigmoid) (- (label * output)) * label * u))%tree.

(* Neuron j's part of a weight vector, by the definitions where they give it. *)
Fixpoint block u := match u with
  | Binary WeightsPlus u v => Binary PointPlus (block u) (block v)
  | Binary WeightsTimes c u => Binary PointTimes c (block u)
  | Binary OutputGradient i w =>
    Binary PointTimes (neuron_sign * Unary DPhi (input i w) / count OfNeurons) (Unary SamplePoint i)
  | Leaf Comparator => Binary PointTimes neuron_sign (Leaf Direction)
  | _ => Binary Block u (Name Neuron) end.
Lemma block_meaning {P : Problem} s u : Network ->
  point_of (meaning s (block u)) = weights_of (meaning s u) (index_of (s Neuron)).
Proof.
  intros N. induction u as [|[]| |[]| | |]; try reflexivity; cbn; rewrite ?IHu1, ?IHu2; trivial.
  now rewrite (proj2 (N _ _)).
Qed.

Lemma blocks_law u v : valid [provided (negb (depends Neuron u || depends Neuron v)); assuming IsNetwork]
  [Binary Inner u v == count OfNeurons * over Mean OfNeurons (Binary Dot (block u) (block v))]%tree.
Proof.
  law. apply provided_true, negb_true_iff, orb_false_elim in given as []. cbn. rewrite <- sum_mean.
  apply sum_eq. intros j _. now rewrite !block_meaning, !meaning_without.
Qed.

Lemma stepsize_law : valid [] [Leaf Stepsize == count OfNeurons * Leaf Eta]%tree.
Proof. now law. Qed.

Lemma pulled_mean {P : Problem} w g :
  mean n (fun i => d_loss (y i * f i w) * y i * g i) = - mean n (fun i => sigmoid (- (y i * f i w)) * y i * g i).
Proof.
  replace (- mean n _) with (-1 * mean n (fun i => sigmoid (- (y i * f i w)) * y i * g i)) by ring.
  rewrite <- mean_scale. apply mean_eq. intros i _. unfold d_loss. ring.
Qed.

Lemma gradient_law : valid [] [Binary Inner (Unary Gradient weights) (Name any_weights) ==
  pulled (Binary Inner (output_gradient weights) (Name any_weights))]%tree.
Proof. law. etransitivity; [apply inner_gradient | exact (pulled_mean _ _)]. Qed.

Lemma network_law : valid [assuming IsNetwork]
  [output == over Mean OfNeurons (neuron_sign * Unary Phi (input (Name Sample) weights))]%tree.
Proof. law. apply given. Qed.

Lemma neuron_gradient_law : valid [assuming IsNetwork] [Binary Dot (block (Unary Gradient weights)) (Name any_point) ==
  pulled (Binary Dot (block (output_gradient weights)) (Name any_point))]%tree.
Proof.
  law. cbn -[gradient]. rewrite dot_gradient, pulled_mean. f_equal.
  apply mean_eq. intros i _. now rewrite (proj2 (given _ _)).
Qed.

(* What an assumption says, for all weights, samples and values of the variables. *)
Definition says which c : list tree :=
  let z := Name any_real in let z' := Name other_real in let u := Name any_weights in
  let size := Unary (Of Abs) in let network := assuming IsNetwork in
  let short := (Unary PointNorm sample_point <= #1)%tree in let point k := Unary SamplePoint (Leaf (Index k)) in
  match which with
  | IsNetwork => [network]
  | Is1A => [Unary Norm (output_gradient weights) <= c]
  | Is1B => [Unary Norm (difference (output_gradient weights) (output_gradient u)) <=
      c * Unary Norm (difference weights u)]
  | Is1C => [size (output - Binary Inner (output_gradient weights) weights) <= c]
  | IsTwoLayer => [network; short]
  | IsSlope => [network; size (Unary DPhi z) <= c]
  | Is2A => [assuming IsTwoLayer; c <= Unary DPhi z; Unary DPhi z <= #1]
  | Is2B => [network; size (Unary DPhi z - Unary DPhi z') <= c * size (z - z')]
  | Is2C => [network; size (Unary Phi z - z * Unary DPhi z) <= c]
  | Is3 => [short; Unary PointNorm (Leaf Direction) == #1; c <= label * Binary Dot sample_point (Leaf Direction)]
  | IsSigmoid => [network; Unary Phi z == Unary (Of Sigmoid) z]
  | IsTwoPoint => [count OfSamples == #2; label == #1; #0 < c; c < Leaf (Number (Qmake 1 10));
      Binary Dot (point 0%nat) (point 1%nat) == c ^ 2 - (#1 - c ^ 2) / #2;
      Unary PointNorm (point 1%nat) ^ 2 == c ^ 2 + (#1 - c ^ 2) / #4; #2 <= count OfSamples] end%tree.

Lemma holds_law which c : valid [Unary (Assumed which) c] (says which c).
Proof.
  intros P s [I _] H. premises H. destruct which; conclusions; try (apply given; exact I).
  apply Req_le_sym, given.
Qed.
