(* Formulas as data, and what they mean. The meaning of a statement's tree unfolds to that very statement. *)
From Coq Require Export List QArith Qreals Lia Bool.
From GdVerify Require Export Definitions.
From Coq Require Export Lra.
Export ListNotations.
Open Scope R_scope.

Inductive constant := Rho | Beta | Kappa | Alpha | Gamma | BetaTilde | Slope | Scale.
Inductive name := Named (x : positive) | Constant (c : constant) | Sample | Neuron | Start | Now.

Inductive leaf :=
| Number (q : Q) | HalfTurn | Eta | Stepsize
| Index (k : nat) | Samples | Neurons                       (* indices: k, n and m *)
| Origin | Comparator | PointZero | Direction | Top | Bottom.
Inductive elementary :=
| Abs | Sqrt | Exponential | Ln | Sine | Cosine | Tan | Arcsin | Arccos | Arctan | Sinh | Cosh | Tanh | ErrorFunction
| Floor | Ceil | Log1p | Log2 | Log10 | Expm1 | Softplus | Sigmoid | Loss | Psi | Iota | DLoss | DPsi | DIota.
Inductive assumption :=
| IsNetwork | Is1A | Is1B | Is1C | IsTwoLayer | IsSlope | Is2A | Is2B | Is2C | Is3 | IsSigmoid | IsTwoPoint.
Inductive unary :=
| Minus | Repeated (k : nat) | Of (g : elementary) | Phi | DPhi
| Count | Next | SamplePoint | Label | NeuronSign           (* of an index *)
| Gradient | Norm | PointNorm | Not | Assumed (which : assumption).
Inductive binary :=
| Plus | Less | Times | Over | Raised | Min | Max
| WeightsPlus | WeightsTimes | PointPlus | PointTimes | Inner | Dot
| Output | OutputGradient | Block | Iterate
| AtMost | Below | Equal | And | Or.
Inductive binder := Sum | Mean | Worst | Every | Reached | First.

Inductive tree :=
| Name (x : name) | Leaf (head : leaf) | Unary (head : unary) (u : tree) | Binary (head : binary) (u v : tree)
| Cases (test yes no : tree)
| Bind (head : binder) (x : name) (limit body : tree)       (* x is an index, which runs up to the limit *)
| Let (x : name) (v body : tree).

(* One field of a value counts, according to the sort of its tree. A tree of no sort has some value all the same. *)
Record value := Value { real_of : R; weights_of : Weights; point_of : Point; index_of : nat; truth_of : Prop }.
Definition real_value r := Value r origin point_zero O True.
Definition weights_value w := Value 0 w point_zero O True.
Definition point_value p := Value 0 origin p O True.
Definition index_value k := Value 0 origin point_zero k True.
Definition truth_value P := Value 0 origin point_zero O P.

Definition constant_code c : positive := match c with
  | Rho => 1 | Beta => 2 | Kappa => 3 | Alpha => 4 | Gamma => 5 | BetaTilde => 6 | Slope => 7 | Scale => 8 end.
Definition name_code x : positive := match x with
  | Named x => x~0 | Constant c => (constant_code c)~1~1 | Sample => 1 | Neuron => 5 | Start => 9 | Now => 13 end.
Definition same_name x y := Pos.eqb (name_code x) (name_code y).
Lemma same_name_spec x y : reflect (x = y) (same_name x y).
Proof.
  apply iff_reflect. unfold same_name. rewrite Pos.eqb_eq. split; [congruence|].
  destruct x as [|[]| | | |], y as [|[]| | | |]; cbn; congruence.
Qed.

Definition scope := name -> value.
Definition assigned (s : scope) x v : scope := fun other => if same_name other x then v else s other.

Definition rational q := match Qden q with xH => IZR (Qnum q) | below => IZR (Qnum q) / IZR (Zpos below) end.
Lemma rational_eq q : rational q = Q2R q.
Proof. destruct q as [? []]; unfold rational, Q2R; simpl; lra. Qed.

Definition function_of g : R -> R := match g with
  | Abs => Rabs | Sqrt => sqrt | Exponential => exp | Ln => ln | Sine => sin | Cosine => cos | Tan => tan
  | Arcsin => asin | Arccos => acos | Arctan => atan | Sinh => sinh | Cosh => cosh | Tanh => tanh | ErrorFunction => erf
  | Floor => floor | Ceil => ceil | Log1p => log1p | Log2 => log2 | Log10 => log10 | Expm1 => expm1
  | Softplus => softplus | Sigmoid => sigmoid | Loss => loss | Psi => psi | Iota => iota
  | DLoss => d_loss | DPsi => d_psi | DIota => d_iota end.

Section Meaning.
Context {P : Problem}.

Definition assumed which (c : R) : Prop := match which with
  | IsNetwork => Network | Is1A => A_1A c | Is1B => A_1B c | Is1C => A_1C c | IsTwoLayer => A_two_layer
  | IsSlope => A_slope c | Is2A => A_2A c | Is2B => A_2B c | Is2C => A_2C c | Is3 => A_3 c
  | IsSigmoid => A_sigmoid | IsTwoPoint => A_two_point c end.

Definition of_leaf head := match head with
  | Number q => real_value (rational q) | HalfTurn => real_value PI | Eta => real_value eta
  | Stepsize => real_value stepsize
  | Index k => index_value k | Samples => index_value n | Neurons => index_value m
  | Origin => weights_value origin | Comparator => weights_value comparator
  | PointZero => point_value point_zero | Direction => point_value direction
  | Top => truth_value True | Bottom => truth_value False end.

Definition of_unary head u := match head with
  | Minus => real_value (- real_of u) | Repeated k => real_value (real_of u ^ k)
  | Of g => real_value (function_of g (real_of u))
  | Phi => real_value (phi (real_of u)) | DPhi => real_value (d_phi (real_of u))
  | Count => real_value (INR (index_of u)) | Next => index_value (S (index_of u))
  | SamplePoint => point_value (x (index_of u)) | Label => real_value (y (index_of u))
  | NeuronSign => real_value (a (index_of u))
  | Gradient => weights_value (gradient (weights_of u))
  | Norm => real_value (norm (weights_of u)) | PointNorm => real_value (point_norm (point_of u))
  | Not => truth_value (~ truth_of u) | Assumed which => truth_value (assumed which (real_of u)) end.

Definition of_binary head u v := match head with
  | Plus => real_value (real_of u + real_of v) | Less => real_value (real_of u - real_of v)
  | Times => real_value (real_of u * real_of v) | Over => real_value (real_of u / real_of v)
  | Raised => real_value (power (real_of u) (real_of v))
  | Min => real_value (Rmin (real_of u) (real_of v)) | Max => real_value (Rmax (real_of u) (real_of v))
  | WeightsPlus => weights_value (add (weights_of u) (weights_of v))
  | WeightsTimes => weights_value (scale (real_of u) (weights_of v))
  | PointPlus => point_value (point_add (point_of u) (point_of v))
  | PointTimes => point_value (point_scale (real_of u) (point_of v))
  | Inner => real_value (inner (weights_of u) (weights_of v)) | Dot => real_value (dot (point_of u) (point_of v))
  | Output => real_value (f (index_of u) (weights_of v))
  | OutputGradient => weights_value (grad_f (index_of u) (weights_of v))
  | Block => point_value (weights_of u (index_of v)) | Iterate => weights_value (iterate (weights_of u) (index_of v))
  | AtMost => truth_value (real_of u <= real_of v) | Below => truth_value (real_of u < real_of v)
  | Equal => truth_value (real_of u = real_of v)
  | And => truth_value (truth_of u /\ truth_of v) | Or => truth_value (truth_of u \/ truth_of v) end.

Definition of_binder head k (body : nat -> value) := match head with
  | Sum => real_value (sum k (fun i => real_of (body i))) | Mean => real_value (mean k (fun i => real_of (body i)))
  | Worst => index_value (worst k (fun i => real_of (body i)))
  | Every => truth_value (every k (fun i => truth_of (body i)))
  | Reached => truth_value (reached k (fun i => truth_of (body i)))
  | First => index_value (first k (fun i => truth_of (body i))) end.

Fixpoint meaning (s : scope) u : value := match u with
  | Name x => s x | Leaf head => of_leaf head
  | Unary head u => of_unary head (meaning s u) | Binary head u v => of_binary head (meaning s u) (meaning s v)
  | Cases test yes no => real_value (If (truth_of (meaning s test)) (real_of (meaning s yes)) (real_of (meaning s no)))
  | Bind head x limit body =>
    of_binder head (index_of (meaning s limit)) (fun k => meaning (assigned s x (index_value k)) body)
  | Let x v body => meaning (assigned s x (meaning s v)) body end.

Definition true_in s condition := truth_of (meaning s condition).

Definition has_its_sign c r := match c with Alpha | Gamma | Scale => 0 < r | _ => 0 <= r end.
Definition is_index x := match x with Sample | Neuron | Now => true | _ => false end.
Definition admissible (s : scope) := (index_of (s Sample) < n)%nat /\ (index_of (s Neuron) < m)%nat /\
  (forall c, has_its_sign c (real_of (s (Constant c)))) /\
  forall x, is_index x = true -> s x = index_value (index_of (s x)).
End Meaning.

(* Wherever all of the given conditions are true, so are the others. *)
Definition valid (given then_ : list tree) :=
  forall (P : Problem) s, admissible s -> Forall (true_in s) given -> Forall (true_in s) then_.
