(* The normal form of a tree. It is stronger than that of the kernel of derivations, so it need not mirror it.
   Arithmetic is left as it is written until it becomes an argument, so that products still show their signs. *)
From Coq Require Import FunctionalExtensionality.
From GdVerify Require Import Needs Vectors Polynomials Signs Conditions.

(** * Numbers *)

Definition rooted d u := if (d =? 1)%positive then u else Binary Raised (tidy u) (fraction (1 # d)).
Definition raised_to u k := match ratio k with
  | Some (Zneg p, d) => Binary Over one (repeated (Pos.to_nat p) (rooted d u))
  | Some (p, d) => repeated (Z.to_nat p) (rooted d u)
  | None =>
    if subset (evident_signs u) (only Gt) then Unary (Of Exponential) (tidy (Binary Times k (Unary (Of Ln) (tidy u))))
            else Binary Raised (tidy u) k end.
Definition absolute u :=
  let p := expanded u in let A := meet (evident_signs u) (evident_signs (written p)) in
  if subset A nonnegative then u else if subset (image CompOpp A) nonnegative then Unary Minus u
  else times (fraction (Qabs.Qabs (leading p))) (Unary (Of Abs) (monic p)).
Definition exponential k := if ratio k then raised_to (Unary (Of Exponential) one) k else Unary (Of Exponential) k.
Definition called g u := match g with
  | Abs => absolute u | Sqrt => rooted 2 u | Log1p => Unary (Of Ln) (tidy (Binary Plus one u))
  | Exponential => exponential (tidy u) | _ => Unary (Of g) (tidy u) end.
Fixpoint counted t := match t with
  | Leaf (Index k) => numeral (Z.of_nat k) | Unary Next t => plus (counted t) one | _ => Unary Count t end.
Definition chosen test yes no :=
  if same test (Leaf Top) then yes else if same test (Leaf Bottom) then no else Cases test (tidy yes) (tidy no).

Definition factors_with (varies : bool) x (g : monomial) := filter (fun '(u, _) => eqb (depends x u) varies) g.
Definition mean_of_term x limit g q := times (written_term (factors_with false x g) q)
  match factors_with true x g with [] => one | varying => Bind Mean x limit (written_term varying 1) end.
Definition averaged x limit u :=
  fold_right (fun '(g, q) => plus (mean_of_term x limit g q)) zero (expanded u).

(** * Vectors, as sorted lists of plain vectors with their coefficients *)

Inductive space := OfWeights | OfPoints.
Definition combination := list (tree * tree).
Definition combined : combination -> combination -> combination := merge order (fun _ c c' => Some (Binary Plus c c')).
Definition stretched c (terms : combination) : combination := map (fun '(u, c') => (u, times c c')) terms.
Definition essential (terms : combination) :=
  filter (fun '(_, c) => match expanded c with [] => false | _ => true end) terms.
Definition spelled space (terms : combination) :=
  let '(sum, multiple, null) :=
    match space with OfWeights => (WeightsPlus, WeightsTimes, Origin)
    | OfPoints => (PointPlus, PointTimes, PointZero) end in
  fold_right (fun '(u, c) => Binary sum (Binary multiple (tidy c) u)) (Leaf null) (essential terms).

Definition norm_in space := Unary match space with OfWeights => Norm | OfPoints => PointNorm end.
Definition inner_in space := Binary match space with OfWeights => Inner | OfPoints => Dot end.
Definition linear (image : tree -> tree) (terms : combination) :=
  fold_right (fun '(u, c) => plus (times c (image u))) zero terms.
Definition paired space u v :=
  match order u v with Eq => Unary (Repeated 2) (norm_in space u) | Lt => inner_in space u v
  | Gt => inner_in space v u end.
Definition bilinear space terms terms' := linear (fun u => linear (paired space u) terms') terms.
Definition length_of space terms := match essential terms with
  | [] => zero | [(u, c)] => times (absolute c) (norm_in space u) | _ => norm_in space (spelled space terms) end.
Fixpoint iterated start t : combination := match t with
  | Leaf (Index O) => start
  | Unary Next t => let w :=
    iterated start t in combined w [(Unary Gradient (spelled OfWeights w), Unary Minus (Leaf Stepsize))]
  | _ => [(Binary Iterate (spelled OfWeights start) t, one)] end.

(** * Each of these keeps the meaning *)

Section Meaning.
Context {P : Problem} (s : scope) (G : signed s).

Lemma rooted_real d u : real s (rooted d u) = root d (real s u).
Proof.
  unfold rooted. destruct (Pos.eqb_spec d 1) as [->|N]; trivial.
  rewrite <- (root_power _ _ N), <- (tidy_real s u). reflexivity.
Qed.
Lemma raised_to_real u k : real s (raised_to u k) = power (real s u) (real s k).
Proof.
  unfold raised_to. destruct (ratio k) as [[p d]|] eqn:E.
  - rewrite (ratio_power _ _ _ _ _ E), <- rooted_real. destruct p; try apply repeated_real.
    cbn [powerRZ]. rewrite <- repeated_real. apply Rmult_1_l.
  - destruct (subset _ _) eqn:F; cbn -[tidy]; rewrite !tidy_real; trivial.
    cbn -[tidy]. rewrite tidy_real. unfold power, If.
    destruct decide as [|[]]; trivial. now apply (among_only Gt), (has_subset _ _ _ F), evident_among.
Qed.
Lemma absolute_real u : real s (absolute u) = Rabs (real s u).
Proof.
  unfold absolute. set (A := meet _ _). assert (H : among A (real s u)).
  { apply has_meet; [|rewrite <- tidy_real]; now apply evident_among. }
  destruct (subset A _) eqn:E; [symmetry; now apply Rabs_pos_eq, among_nonnegative, (has_subset _ _ _ E)|].
  destruct (subset (image _ _) _) eqn:F.
  - rewrite <- Rabs_Ropp, Rabs_pos_eq; trivial. apply among_nonnegative, (has_subset _ _ _ F).
    rewrite sign_opp. now apply has_image.
  - rewrite times_real, <- (expanded_real s u), monic_real, Rabs_mult. f_equal. destruct (leading _) as [z d].
    cbn [fraction meaning of_leaf real_of real_value]. rewrite rational_eq. unfold Q2R. cbn.
    rewrite Rabs_mult, Rabs_inv, <- !abs_IZR. reflexivity.
Qed.
Lemma exponential_real k : real s (exponential k) = exp (real s k).
Proof.
  unfold exponential. destruct (ratio k); trivial. rewrite raised_to_real. cbn. unfold power, If.
  destruct decide as [|[]]; [now rewrite ln_exp, Rmult_1_r | apply exp_pos].
Qed.
Lemma called_real g u : real s (called g u) = function_of g (real s u).
Proof.
  destruct g; cbn [called meaning of_unary real_of real_value]; rewrite ?exponential_real, ?tidy_real; trivial;
    [apply absolute_real | rewrite rooted_real; apply root_sqrt].
Qed.
Lemma counted_real t : real s (counted t) = INR (index_of (meaning s t)).
Proof.
  induction t as [|[]|[]| | | |]; trivial; [symmetry; apply INR_IZR_INZ|].
  cbn [counted]. rewrite plus_real, IHt. symmetry. apply S_INR.
Qed.
Lemma chosen_real test yes no : real s (chosen test yes no) = If (true_in s test) (real s yes) (real s no).
Proof.
  unfold chosen.
  destruct (same _ _) eqn:E; [|clear E; destruct (same _ _) eqn:E]; [..|cbn -[tidy]; now rewrite !tidy_real];
    apply same_eq in E as ->; unfold If; destruct decide as [T|T]; trivial; now destruct T.
Qed.

Lemma factors_with_real x v g :
  of_monomial (assigned s x v) g =
    of_monomial s (factors_with false x g) * of_monomial (assigned s x v) (factors_with true x g).
Proof.
  unfold factors_with. induction g as [|[u k] g IH]; [cbn; ring|]. cbn [filter].
  destruct (depends x u) eqn:E; cbn [eqb]; rewrite !of_monomial_cons, IH, ?meaning_without by trivial; ring.
Qed.
Lemma averaged_real x limit u : is_size limit = true -> real s (averaged x limit u) = real s (Bind Mean x limit u).
Proof.
  unfold averaged. intros K%(is_size_positive s). cbn [meaning of_binder real_of real_value].
  erewrite mean_eq by (intros i _; symmetry; apply expanded_real).
  induction (expanded u) as [|[g q] p IH]; [symmetry; exact (mean_const _ 0 K)|]. cbn [fold_right].
  rewrite plus_real, IH. symmetry. etransitivity; [apply mean_plus | f_equal].
  erewrite mean_eq by (intros i _; rewrite factors_with_real; symmetry; apply Rmult_assoc).
  unfold mean_of_term. rewrite mean_scale, times_real, written_term_real. f_equal.
  destruct (factors_with true x g); [exact (mean_const _ 1 K)|]. apply mean_eq. intros i _.
  now rewrite <- (Rmult_1_l (of_monomial _ _)), <- Q2R_whole, <- written_term_real.
Qed.

(* A point is taken for the weights that have it at each neuron. *)
Definition vector_of space v : Weights :=
  match space with OfWeights => weights_of v | OfPoints => fun _ => point_of v end.
Definition product space (u v : Weights) := match space with OfWeights => inner u v | OfPoints => dot (u O) (v O) end.
Definition of_combination space : combination -> Weights :=
  folded add origin (fun u c => scale (real s c) (vector_of space (meaning s u))).
Lemma of_combination_cons space u c terms :
  of_combination space ((u, c) :: terms) =
    add (scale (real s c) (vector_of space (meaning s u))) (of_combination space terms).
Proof. reflexivity. Qed.

Lemma alone_vector space u : of_combination space [(u, one)] = vector_of space (meaning s u).
Proof. cbn. entries. ring. Qed.
Lemma combined_vector space terms terms' :
  of_combination space (combined terms terms') = add (of_combination space terms) (of_combination space terms').
Proof. apply merge_folded; [apply order_eq|..]; intros; cbn; entries; ring. Qed.
Lemma stretched_vector space c terms :
  of_combination space (stretched c terms) = scale (real s c) (of_combination space terms).
Proof.
  unfold stretched.
  induction terms as [|[u c'] terms IH]; [cbn|cbn [map]; rewrite !of_combination_cons, IH, times_real]; entries; ring.
Qed.
Lemma essential_vector space terms : of_combination space (essential terms) = of_combination space terms.
Proof.
  unfold essential. induction terms as [|[u c] terms IH]; trivial. cbn [filter]. pose proof (expanded_real s c) as E.
  destruct (expanded c); rewrite !of_combination_cons, IH; trivial. rewrite <- E.
  cbn [of_polynomial folded fold_right]. entries. ring.
Qed.
Lemma spelled_vector space terms : vector_of space (meaning s (spelled space terms)) = of_combination space terms.
Proof.
  rewrite <- essential_vector. unfold spelled.
  destruct space;
    (induction (essential terms) as [|[u c] rest IH]; [|rewrite of_combination_cons, <- IH, <- tidy_real]); reflexivity.
Qed.
Lemma iterated_vector start t :
  of_combination OfWeights (iterated start t) = iterate (of_combination OfWeights start) (index_of (meaning s t)).
Proof.
  induction t as [|[| | | |[]| | | | | | | |]|[]| | | |]; cbn [iterated]; trivial;
    try (rewrite alone_vector, <- spelled_vector; reflexivity).
  cbn [meaning of_unary index_of index_value iterate]. rewrite combined_vector, <- IHt. f_equal.
  rewrite <- (spelled_vector _ (iterated _ _)). cbn -[spelled]. entries. ring.
Qed.
Lemma block_vector j terms : of_combination OfPoints (map (fun '(v, c) => (Binary Block v j, c)) terms) =
  fun _ => of_combination OfWeights terms (index_of (meaning s j)).
Proof. induction terms as [|[u c] terms IH]; trivial. cbn [map]. now rewrite !of_combination_cons, IH. Qed.

Lemma product_comm space u v : product space u v = product space v u.
Proof. destruct space; [apply inner_comm | apply dot_comm]. Qed.
Lemma linear_real space image w terms :
  (forall u, real s (image u) = product space (vector_of space (meaning s u)) w) ->
  real s (linear image terms) = product space (of_combination space terms) w.
Proof.
  intros H. unfold linear.
  induction terms as [|[u c] terms IH]; [symmetry; destruct space; [apply inner_zero_l | apply dot_zero_l]|].
  cbn [fold_right]. rewrite plus_real, times_real, H, IH, of_combination_cons.
  destruct space; cbn [product];
    [now rewrite inner_add_l, inner_scale_l | unfold add, scale; now rewrite dot_add_l, dot_scale_l].
Qed.
Lemma bilinear_real space terms terms' :
  real s (bilinear space terms terms') = product space (of_combination space terms) (of_combination space terms').
Proof.
  apply linear_real. intros u. rewrite product_comm. apply linear_real. intros v. unfold paired.
  destruct (order u v) eqn:E; [apply order_eq in E as <- | rewrite product_comm |]; destruct space; trivial;
    symmetry; [apply inner_self | apply dot_self].
Qed.
Lemma length_of_real space terms :
  real s (length_of space terms) = sqrt (product space (of_combination space terms) (of_combination space terms)).
Proof.
  unfold length_of. pose proof (essential_vector space terms) as E.
  destruct (essential terms) as [|[u c] [|]]; [..|rewrite <- spelled_vector; now destruct space]; rewrite <- E.
  - symmetry. destruct space; [apply norm_origin | apply point_norm_zero].
  - replace (of_combination _ _) with (scale (real s c) (vector_of space (meaning s u))) by (cbn; entries; ring).
    rewrite times_real, absolute_real. symmetry. destruct space; [apply norm_scale | apply point_norm_scale].
Qed.
End Meaning.

(** * The normal form, for each sort *)

Section Again.
Context (number_again condition_again : tree -> tree).

Fixpoint summed x limit u := match limit with
  | Leaf (Index O) => zero | Unary Next t => plus (summed x t u) (number_again (put x (as_index t) u))
  | _ => Bind Sum x limit (tidy u) end.

(* A Let is left only where its value would be captured, which may no longer be so in normal form. *)
Definition is_search v := match v with Bind (Worst | First) _ _ _ => true | _ => false end.
Definition bound (again : tree -> tree) x v body :=
  match substitute [(x, v)] body with Some u => again u | None => Let x v body end.

Fixpoint number u : tree := match u with
  | Unary ((Minus | Repeated _) as head) u => Unary head (number u)
  | Unary (Of g) u => called g (number u)
  | Unary ((Phi | DPhi) as head) u => Unary head (tidy (number u))
  | Unary Count t => counted (index t)
  | Unary ((Label | NeuronSign) as head) i => Unary head (index i)
  | Unary Norm v => length_of OfWeights (vector OfWeights v)
  | Unary PointNorm v => length_of OfPoints (vector OfPoints v)
  | Binary Plus u v => plus (number u) (number v)
  | Binary ((Less | Times | Over) as head) u v => Binary head (number u) (number v)
  | Binary Raised u k => raised_to (number u) (tidy (number k))
  | Binary ((Min | Max) as head) u v => joined head (tidy (number u)) (tidy (number v))
  | Binary Inner u v => bilinear OfWeights (vector OfWeights u) (vector OfWeights v)
  | Binary Dot u v => bilinear OfPoints (vector OfPoints u) (vector OfPoints v)
  | Binary Output i w => Binary Output (index i) (spelled OfWeights (vector OfWeights w))
  | Cases test yes no => chosen (condition test) (number yes) (number no)
  | Bind Sum x limit body => if is_constant x then u else summed x (index limit) (number body)
  | Bind Mean x limit body => if is_constant x then u else if is_size limit then averaged x limit (number body)
    else Binary Over (summed x (index limit) (number body)) (counted (index limit))
  | Let x v body => if is_constant x then u
    else bound number_again x (if is_search v then as_index (index v) else v) (tidy (number body))
  | _ => u end
with vector space u : combination := match space, u with
  | OfWeights, Leaf Origin | OfPoints, Leaf PointZero => []
  | OfWeights, Binary WeightsPlus u v | OfPoints, Binary PointPlus u v => combined (vector space u) (vector space v)
  | OfWeights, Binary WeightsTimes c v | OfPoints, Binary PointTimes c v => stretched (number c) (vector space v)
  | OfWeights, Unary Gradient w => [(Unary Gradient (spelled OfWeights (vector OfWeights w)), one)]
  | OfWeights, Binary OutputGradient i w =>
    [(Binary OutputGradient (index i) (spelled OfWeights (vector OfWeights w)), one)]
  | OfWeights, Binary Iterate w t => iterated (vector OfWeights w) (index t)
  | OfPoints, Unary SamplePoint i => [(Unary SamplePoint (index i), one)]
  | OfPoints, Binary Block w j => map (fun '(v, c) => (Binary Block v (index j), c)) (vector OfWeights w)
  | _, _ => [(u, one)] end
with index u : tree := match u with
  | Unary Next t => Unary Next (index t)
  | Bind Worst x limit body => if is_constant x then u else Bind Worst x (index limit) (tidy (number body))
  | Bind First x limit body => if is_constant x then u else
    let c := condition body in if same c (Leaf Bottom) then index limit else Bind First x (index limit) c
  | _ => u end
with condition u : tree := match u with
  | Unary Not c => negated (condition c)
  | Unary (Assumed which) u => Unary (Assumed which) (tidy (number u))
  | Binary AtMost u v => compared condition_again nonnegative (difference (number v) (number u))
  | Binary Below u v => compared condition_again (only Gt) (difference (number v) (number u))
  | Binary Equal u v => compared condition_again (only Eq) (difference (number u) (number v))
  | Binary And u v => both (condition u) (condition v)
  | Binary Or u v => alternative condition_again (condition u) (condition v)
  | Bind Every x limit body => if is_constant x then u else every_up_to condition_again x (index limit) (condition body)
  | Bind Reached x limit body => if is_constant x then u else Bind Reached x (index limit) (condition body)
  | Let x v body => if is_constant x then u
    else bound condition_again x (if is_search v then as_index (index v) else v) (condition body)
  | _ => u end.

Context {P : Problem}
  (number_again_real : forall s, signed s -> forall u, real s (number_again u) = real s u)
  (condition_again_true : forall s, signed s -> forall c, true_in s (condition_again c) <-> true_in s c).

Lemma summed_real s x limit u : signed s -> real s (summed x limit u) = real s (Bind Sum x limit u).
Proof.
  intros G.
  induction limit as [|[| | | |[]| | | | | | | |]|[]| | | |]; trivial; try (apply sum_eq; intros i _; apply tidy_real).
  cbn [summed]. now rewrite plus_real, IHlimit, number_again_real, put_meaning, as_index_meaning.
Qed.
Lemma bound_meaning (test : value -> Prop) again s x v body :
  (forall u, test (meaning s (again u)) <-> test (meaning s u)) ->
  test (meaning s (bound again x v body)) <-> test (meaning (assigned s x (meaning s v)) body).
Proof. intros H. rewrite <- put_meaning. unfold bound, put. now destruct (substitute _ _). Qed.
Lemma search_meaning s v t : index_of (meaning s t) = index_of (meaning s v) ->
  meaning s (if is_search v then as_index t else v) = meaning s v.
Proof. intros E. destruct v as [| | | | |[]|]; trivial; cbn [is_search]; now rewrite as_index_meaning, E. Qed.

Definition is_kept s u :=
  real s (number u) = real s u /\ index_of (meaning s (index u)) = index_of (meaning s u) /\
  (true_in s (condition u) <-> true_in s u) /\
  forall space, of_combination s space (vector space u) = vector_of space (meaning s u).

Ltac by_sort head :=
  split; [|split; [|split; [|intros []]]]; destruct head;
  try lazymatch goal with
    | |- _ <-> _ => exact (iff_refl _) | |- of_combination _ _ _ = _ => exact (alone_vector _ _ _)
    | _ => exact eq_refl end;
  cbn [number vector index condition]; trivial.
Ltac opened := cbn [meaning of_unary of_binary of_binder real_of real_value index_of index_value truth_of truth_value].

Lemma unary_kept s head u : signed s -> is_kept s u -> is_kept s (Unary head u).
Proof.
  intros G (N & I & C & V). by_sort head; rewrite ?alone_vector; unfold true_in in *; opened;
    rewrite ?called_real, ?counted_real, ?length_of_real, ?tidy_real, ?N, ?I, ?V by trivial; try easy.
  - now rewrite <- C; apply negated_true.
  - cbn [vector_of weights_of weights_value]. f_equal. now rewrite (spelled_vector s OfWeights), V.
Qed.
Lemma binary_kept s head u v : signed s -> is_kept s u -> is_kept s v -> is_kept s (Binary head u v).
Proof.
  intros G (N & I & C & V) (N' & I' & C' & V'). pose proof (condition_again_true s G) as H.
  assert (W : weights_of (meaning s (spelled OfWeights (vector OfWeights v))) = weights_of (meaning s v))
    by (rewrite (spelled_vector s OfWeights); apply V').
  by_sort head.
  all: lazymatch goal with
    | |- _ <-> _ => idtac
    | |- of_combination _ _ _ = _ =>
      rewrite ?alone_vector, ?combined_vector, ?stretched_vector, ?iterated_vector, ?block_vector; opened;
        now rewrite ?N, ?I, ?I', ?W, ?V, ?V'
    | _ => rewrite ?plus_real, ?raised_to_real, ?joined_min, ?joined_max, ?bilinear_real, ?tidy_real by trivial; opened;
        now rewrite ?N, ?N', ?I, ?W, ?V, ?V' end.
  1-3: rewrite compared_true, difference_real, N, N', <- difference_real by trivial; symmetry; now apply related_true.
  - now rewrite both_true, C, C'.
  - now rewrite alternative_true, C, C'.
Qed.
Lemma bind_kept s head x limit body : signed s -> is_kept s limit -> (forall s, signed s -> is_kept s body) ->
  is_kept s (Bind head x limit body).
Proof.
  intros G (_ & I & _) B. by_sort head; destruct (is_constant x) eqn:E; try easy;
    pose proof (fun k => B _ (signed_assigned s x (index_value k) E G)) as K.
  - rewrite summed_real by trivial. opened. rewrite I. apply sum_eq. intros k _. apply K.
  - destruct (is_size limit) eqn:F;
      [rewrite averaged_real by trivial | opened; rewrite summed_real, counted_real by trivial];
      opened; rewrite ?I; apply mean_eq; intros k _; apply K.
  - opened. rewrite I. apply worst_eq. intros k _. rewrite tidy_real. apply K.
  - transitivity (index_of (meaning s (Bind First x (index limit) (condition body)))).
    + destruct (same _ _) eqn:F; trivial. apply same_eq in F as ->. symmetry. now apply first_now.
    + opened. rewrite I. apply first_eq. intros k _. apply K.
  - rewrite every_up_to_true by auto. unfold true_in. opened. rewrite I. apply every_iff. intros k _. apply K.
  - unfold true_in. opened. rewrite I. apply reached_iff. intros k _. apply K.
Qed.

Lemma all_kept u : forall s, signed s -> is_kept s u.
Proof.
  induction u; intros s G; auto using unary_kept, binary_kept, bind_kept.
  - repeat split; trivial. intros []; apply alone_vector.
  - by_sort head.
  - repeat split; trivial; [|intros []; apply alone_vector].
    destruct (IHu1 s G) as (_ & _ & C & _), (IHu2 s G) as [N _], (IHu3 s G) as [N' _]. cbn [number].
    rewrite chosen_real, N, N'. opened. unfold If, true_in in *. do 2 destruct decide; trivial; tauto.
  - destruct (IHu1 s G) as (_ & I%search_meaning & _).
    split; [|split; [|split; [|intros []; apply alone_vector]]]; trivial; cbn [number condition];
      destruct (is_constant x) eqn:E; try easy; pose proof (IHu2 _ (signed_assigned s x (meaning s u1) E G)) as K.
    + apply (bound_meaning (fun v => real_of v = _)); [intros; now rewrite number_again_real|].
      rewrite I, tidy_real. apply K.
    + unfold true_in. rewrite bound_meaning, I by now apply condition_again_true. apply K.
Qed.
End Again.

(* A round puts in normal form what the last one built anew. If they run out, the form is only less normal. *)
Fixpoint number_in (rounds : nat) u := match rounds with O => u | S k => number (number_in k) (condition_in k) u end
with condition_in rounds c := match rounds with O => c | S k => condition (number_in k) (condition_in k) c end.
Definition normal c := condition_in 12 (plain c).

Lemma normal_true {P : Problem} s c : signed s -> true_in s (normal c) <-> true_in s c.
Proof.
  intros G. unfold normal, true_in. rewrite <- (plain_meaning c). generalize 12%nat (plain c).
  intros rounds. revert s G.
  enough ((forall s, signed s -> forall u, real s (number_in rounds u) = real s u) /\
    forall s, signed s -> forall c, true_in s (condition_in rounds c) <-> true_in s c) as [_ H] by exact H.
  induction rounds as [|k [N C]]; [now split|]. split; intros s G u; apply (all_kept _ _ N C u s G).
Qed.
