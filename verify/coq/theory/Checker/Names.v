(* The syntax of trees: their order, the names on which they depend, and values put in for names. *)
From Coq Require Import FunctionalExtensionality.
From GdVerify Require Export Trees.

(** * A total order *)

Definition elementary_code g : positive := match g with
  | Abs => 1 | Sqrt => 2 | Exponential => 3 | Ln => 4 | Sine => 5 | Cosine => 6 | Tan => 7 | Arcsin => 8 | Arccos => 9
  | Arctan => 10 | Sinh => 11 | Cosh => 12 | Tanh => 13 | ErrorFunction => 14 | Floor => 15 | Ceil => 16 | Log1p => 17
  | Log2 => 18 | Log10 => 19 | Expm1 => 20 | Softplus => 21 | Sigmoid => 22 | Loss => 23 | Psi => 24 | Iota => 25
  | DLoss => 26 | DPsi => 27 | DIota => 28 end.
Definition assumption_code which : positive := match which with
  | IsNetwork => 1 | Is1A => 2 | Is1B => 3 | Is1C => 4 | IsTwoLayer => 5 | IsSlope => 6 | Is2A => 7 | Is2B => 8
  | Is2C => 9 | Is3 => 10 | IsSigmoid => 11 | IsTwoPoint => 12 end.
Definition leaf_code head : positive := match head with
  | Number _ => 1 | HalfTurn => 2 | Eta => 3 | Stepsize => 4 | Index _ => 5 | Samples => 6 | Neurons => 7 | Origin => 8
  | Comparator => 9 | PointZero => 10 | Direction => 11 | Top => 12 | Bottom => 13 end.
Definition unary_code head : positive := match head with
  | Minus => 1 | Repeated _ => 2 | Of _ => 3 | Phi => 4 | DPhi => 5 | Count => 6 | Next => 7 | SamplePoint => 8
  | Label => 9 | NeuronSign => 10 | Gradient => 11 | Norm => 12 | PointNorm => 13 | Not => 14 | Assumed _ => 15 end.
Definition binary_code head : positive := match head with
  | Plus => 1 | Less => 2 | Times => 3 | Over => 4 | Raised => 5 | Min => 6 | Max => 7 | WeightsPlus => 8
  | WeightsTimes => 9 | PointPlus => 10 | PointTimes => 11 | Inner => 12 | Dot => 13 | Output => 14
  | OutputGradient => 15 | Block => 16 | Iterate => 17 | AtMost => 18 | Below => 19 | Equal => 20 | And => 21
  | Or => 22 end.
Definition binder_code head : positive :=
  match head with Sum => 1 | Mean => 2 | Worst => 3 | Every => 4 | Reached => 5 | First => 6 end.
Definition shape_code u : positive := match u with
  | Name _ => 1 | Leaf _ => 2 | Unary _ _ => 3 | Binary _ _ _ => 4 | Cases _ _ _ => 5 | Bind _ _ _ _ => 6
  | Let _ _ _ => 7 end.

Local Notation "c ;; rest" := (match c with Eq => rest | Lt => Lt | Gt => Gt end) (at level 80, right associativity).
Local Open Scope positive_scope.

Definition leaf_order g h := match g, h with
  | Number p, Number q => (Qnum p ?= Qnum q)%Z ;; Qden p ?= Qden q
  | Index k, Index l => (k ?= l)%nat
  | _, _ => leaf_code g ?= leaf_code h end.
Definition unary_order g h := match g, h with
  | Repeated k, Repeated l => (k ?= l)%nat
  | Of g, Of h => elementary_code g ?= elementary_code h
  | Assumed g, Assumed h => assumption_code g ?= assumption_code h
  | _, _ => unary_code g ?= unary_code h end.
Definition name_order x y := name_code x ?= name_code y.
Definition binary_order g h := binary_code g ?= binary_code h.
Definition binder_order g h := binder_code g ?= binder_code h.

Fixpoint order u v := match u, v with
  | Name x, Name y => name_order x y
  | Leaf g, Leaf h => leaf_order g h
  | Unary g u, Unary h v => unary_order g h ;; order u v
  | Binary g u u', Binary h v v' => binary_order g h ;; order u v ;; order u' v'
  | Cases u u' u'', Cases v v' v'' => order u v ;; order u' v' ;; order u'' v''
  | Bind g x u u', Bind h y v v' => binder_order g h ;; name_order x y ;; order u v ;; order u' v'
  | Let x u u', Let y v v' => name_order x y ;; order u v ;; order u' v'
  | _, _ => shape_code u ?= shape_code v end.
Definition same u v := match order u v with Eq => true | _ => false end.
Local Close Scope positive_scope.

Lemma if_eq c (Q : Prop) : match c with Eq => Q | _ => True end -> c = Eq -> Q.
Proof. now intros H ->. Qed.
Local Ltac by_cases g h := apply if_eq; case g; case h; try exact I; try reflexivity.
Lemma lexical_eq c c' : (c ;; c') = Eq -> c = Eq /\ c' = Eq.
Proof. now destruct c. Qed.
Lemma leaf_order_eq g h : leaf_order g h = Eq -> g = h.
Proof.
  destruct g, h; try discriminate; trivial; cbn.
  - destruct q, q0; cbn. now intros [->%Z.compare_eq ->%Pos.compare_eq]%lexical_eq.
  - now intros ->%Nat.compare_eq.
Qed.
Lemma unary_order_eq g h : unary_order g h = Eq -> g = h.
Proof.
  destruct g, h; try (apply if_eq; exact I); trivial; cbn; intros E; f_equal; revert E;
    [apply Nat.compare_eq | by_cases g g0 | by_cases which which0].
Qed.
Lemma name_order_eq x y : name_order x y = Eq -> x = y.
Proof. intros E%Pos.compare_eq%Pos.eqb_eq. change (same_name x y = true) in E. now destruct (same_name_spec x y). Qed.
Lemma binary_order_eq g h : binary_order g h = Eq -> g = h.
Proof. by_cases g h. Qed.
Lemma binder_order_eq g h : binder_order g h = Eq -> g = h.
Proof. by_cases g h. Qed.

Lemma order_eq u : forall v, order u v = Eq -> u = v.
Proof.
  induction u; intros [] E; try discriminate E; cbn in E; repeat (apply lexical_eq in E as [? E]); f_equal;
    auto using leaf_order_eq, unary_order_eq, name_order_eq, binary_order_eq, binder_order_eq.
Qed.
Lemma same_eq u v : same u v = true -> u = v.
Proof. unfold same. destruct (order u v) eqn:E; [auto using order_eq | easy..]. Qed.

(** * Free names *)

Fixpoint depends x u := match u with
  | Name y => same_name x y | Leaf _ => false | Unary _ u => depends x u
  | Binary _ u v => if depends x u then true else depends x v
  | Cases u v w => if depends x u then true else if depends x v then true else depends x w
  | Bind _ y u body | Let y u body => if depends x u then true else if same_name x y then false else depends x body end.

Section Meaning.
Context {P : Problem}.

Lemma meaning_depends u : forall s s', (forall x, depends x u = true -> s x = s' x) -> meaning s u = meaning s' u.
Proof.
  induction u; intros s s' H; cbn in *.
  - apply H. now destruct (same_name_spec x x).
  - reflexivity.
  - f_equal; auto.
  - rewrite (IHu1 s s'), (IHu2 s s'); trivial; intros z E; apply H; rewrite E; now destruct (depends z u1).
  - rewrite (IHu1 s s'), (IHu2 s s'), (IHu3 s s'); trivial; intros z E; apply H; rewrite E;
      now destruct (depends z u1), (depends z u2).
  - rewrite (IHu1 s s') by (intros z E; apply H; now rewrite E). f_equal. extensionality k. apply IHu2. intros z E.
    specialize (H z). unfold assigned. destruct (depends z u1), (same_name z x); auto.
  - rewrite (IHu1 s s') by (intros z E; apply H; now rewrite E). apply IHu2. intros z E.
    specialize (H z). unfold assigned. destruct (depends z u1), (same_name z x); auto.
Qed.

Lemma meaning_without x u s v : depends x u = false -> meaning (assigned s x v) u = meaning s u.
Proof. intros H. apply meaning_depends. intros z E. unfold assigned. destruct (same_name_spec z x); congruence. Qed.

(** * Substitution, of all the values at once. It gives nothing if a binder would capture a name in one. *)

Fixpoint value_for (values : list (name * tree)) x :=
  match values with [] => Name x | (y, v) :: rest => if same_name x y then v else value_for rest x end.
Definition substituted (s : scope) values : scope := fun x => meaning s (value_for values x).

Definition entering x body (values : list (name * tree)) :=
  filter (fun '(y, _) => if same_name y x then false else depends y body) values.
Definition captured x (values : list (name * tree)) := existsb (fun '(_, v) => depends x v) values.

Local Notation "'do' v <- e ; rest" := (match e with Some v => rest | None => None end)
  (at level 200, v name, e at level 100, rest at level 200).

Fixpoint substitute values u : option tree :=
  let under x body :=
    match entering x body values with
    | [] => Some body | inner => if captured x inner then None else substitute inner body end in
  match u with
  | Name x => Some (value_for values x) | Leaf _ => Some u
  | Unary head u => do u <- substitute values u; Some (Unary head u)
  | Binary head u v => do u <- substitute values u; do v <- substitute values v; Some (Binary head u v)
  | Cases u v w =>
    do u <- substitute values u; do v <- substitute values v; do w <- substitute values w; Some (Cases u v w)
  | Bind head x u body => do u <- substitute values u; do body <- under x body; Some (Bind head x u body)
  | Let x u body => do u <- substitute values u; do body <- under x body; Some (Let x u body) end.

Lemma entering_meaning s x v body values : captured x (entering x body values) = false ->
  meaning (substituted (assigned s x v) (entering x body values)) body =
    meaning (assigned (substituted s values) x v) body.
Proof.
  intros H. apply meaning_depends. intros z E. unfold substituted, assigned at 2.
  induction values as [|[y w] rest IH]; [reflexivity|]. unfold entering in *. cbn [filter value_for] in *.
  destruct (same_name_spec y x) as [->|N]; [rewrite IH by trivial; now destruct (same_name z x)|].
  destruct (depends y body) eqn:D.
  - apply orb_false_elim in H as [H H']. cbn [value_for]. destruct (same_name_spec z y) as [->|]; [|auto].
    destruct (same_name_spec y x); [easy | now apply meaning_without].
  - destruct (same_name_spec z y); [congruence | auto].
Qed.

Lemma substitute_meaning u : forall values s u',
  substitute values u = Some u' -> meaning s u' = meaning (substituted s values) u.
Proof.
  induction u; intros values s u' H; cbn [substitute] in H; try (now injection H as <-);
    repeat (destruct (substitute values _) eqn:? in H; [|discriminate]).
  1-3: injection H as <-; cbn.
  1: f_equal; eauto. 1: f_equal; eauto. 1: now erewrite IHu1, (IHu2 _ _ t0), (IHu3 _ _ t1) by eassumption.
  all: pose proof (fun v => entering_meaning s x v u2 values) as E; destruct (entering x u2 values);
    [|destruct (captured x _); [discriminate|]; destruct (substitute _ u2) eqn:B; [|discriminate]];
    injection H as <-; cbn [meaning]; rewrite (IHu1 _ _ _ Heqo).
  1-2: f_equal; extensionality k.
  all: rewrite <- E by trivial; auto.
Qed.

(* The tree with each Let written out, but for one whose value would be captured. *)
Definition put x v body := match substitute [(x, v)] body with Some u => u | None => Let x v body end.
Fixpoint plain u := match u with
  | Name _ | Leaf _ => u | Unary head u => Unary head (plain u) | Binary head u v => Binary head (plain u) (plain v)
  | Cases u v w => Cases (plain u) (plain v) (plain w)
  | Bind head x u body => Bind head x (plain u) (plain body) | Let x v body => put x (plain v) (plain body) end.

Lemma put_meaning s x v body : meaning s (put x v body) = meaning (assigned s x (meaning s v)) body.
Proof.
  unfold put. destruct (substitute _ body) eqn:E; [|reflexivity]. rewrite (substitute_meaning _ _ _ _ E).
  apply meaning_depends. intros z _. unfold substituted, assigned. cbn. now destruct (same_name z x).
Qed.

Lemma plain_meaning u : forall s, meaning s (plain u) = meaning s u.
Proof.
  induction u; intros s; cbn [plain]; rewrite ?put_meaning; cbn; rewrite ?IHu, ?IHu1, ?IHu2, ?IHu3; trivial.
  f_equal. now extensionality k.
Qed.
End Meaning.
