(* The terms in which the statements are written. A reader must agree with this file, and with the statement. *)
From Coq Require Export Reals.
From Coq Require Import Classical.
From Coquelicot Require RInt.
Open Scope R_scope.

(** * Functions of a real variable

    Every function of Coq has a value everywhere: it takes 1/0 and ln 0 to be 0. So a statement says of each
    denominator, root and logarithm in it that it lies in its domain. *)

Definition decide (P : Prop) : {P} + {~ P} :=
  match ClassicalDedekindReals.sig_not_dec P with left H => left (NNPP P H) | right H => right H end.
Definition If (P : Prop) (yes no : R) := if decide P then yes else no.

Definition floor z := IZR (Int_part z).
Definition ceil z := - floor (- z).
Definition power z p :=
  If (0 < z) (exp (p * ln z)) (If (p = 0) 1 (If (z < 0 /\ floor p = p) (cos (PI * p) * exp (p * ln (- z))) 0)).
Definition log1p z := ln (1 + z).
Definition log2 z := ln z / ln 2.
Definition log10 z := ln z / ln 10.
Definition expm1 z := exp z - 1.
Definition erf z := 2 / sqrt PI * @RInt.RInt Hierarchy.R_CompleteNormedModule (fun s => exp (- s ^ 2)) 0 z.
Definition softplus z := ln (1 + exp z).
Definition sigmoid z := 1 / (1 + exp (- z)).

(* The logistic loss ℓ, ψ = −log ℓ, its inverse ι, and their derivatives. *)
Definition loss z := softplus (- z).
Definition psi z := - ln (loss z).
Definition iota z := - ln (expm1 (exp (- z))).
Definition d_loss z := - sigmoid (- z).
Definition d_psi z := sigmoid (- z) / loss z.
Definition d_iota z := exp (- z) * exp (exp (- z)) / expm1 (exp (- z)).

(* Between any two points, g is continuous and has the derivative g' except at finitely many kinks. *)
Definition has_slope (g g' : R -> R) := continuity g /\
  forall low high, exists kinks, forall z, low < z < high -> ~ List.In z kinks -> derivable_pt_lim g z (g' z).

(** * Sums and steps. Indices start at 0. *)

Fixpoint sum (k : nat) (g : nat -> R) := match k with O => 0 | S k => sum k g + g k end.   (* g 0 + … + g (k − 1) *)
Definition mean k g := sum k g / INR k.
Fixpoint worst (k : nat) (g : nat -> R) : nat :=   (* the first i < k at which g is least *)
  match k with O => O | S k => if Rle_dec (g (worst k g)) (g k) then worst k g else k end.
Definition least k g := g (worst k g).

Definition every (k : nat) (P : nat -> Prop) := forall i, (i < k)%nat -> P i.
Definition reached (t : nat) (P : nat -> Prop) := exists s, (s <= t)%nat /\ P s.
Fixpoint first (t : nat) (P : nat -> Prop) : nat :=   (* the least s <= t with P s, if there is one *)
  match t with O => O | S s => if decide (reached s P) then first s P else t end.

(** * Vectors. Only the first d entries of a point count, and the first m points of the weights. *)

Definition Point := nat -> R.
Definition point_zero : Point := fun _ => 0.
Definition point_add (p q : Point) : Point := fun k => p k + q k.
Definition point_scale c (p : Point) : Point := fun k => c * p k.

Definition Weights := nat -> Point.
Definition origin : Weights := fun _ => point_zero.
Definition add (u v : Weights) : Weights := fun j => point_add (u j) (v j).
Definition scale c (u : Weights) : Weights := fun j => point_scale c (u j).

Class Sizes := { n : nat; m : nat; d : nat;   (* of the samples, the neurons and a point *)
  n_positive : (0 < n)%nat; m_positive : (0 < m)%nat }.

Definition dot `{Sizes} (p q : Point) := sum d (fun k => p k * q k).
Definition point_norm `{Sizes} p := sqrt (dot p p).
Definition inner `{Sizes} (u v : Weights) := sum m (fun j => dot (u j) (v j)).
Definition norm `{Sizes} u := sqrt (inner u u).
Definition agree `{Sizes} (u v : Weights) := every m (fun j => every d (fun k => u j k = v j k)).

(** * Gradient descent on the logistic loss *)

Class Problem := {
  sizes :> Sizes;
  x : nat -> Point;  y : nat -> R;  y_sign : forall i, y i = 1 \/ y i = -1;   (* sample i and its label *)
  direction : Point;                                                           (* the w* of Assumption 3 *)
  eta : R;  eta_positive : 0 < eta;                                            (* the stepsize divided by m *)

  (* The output of any predictor on sample i. Along every line it has the slope that its gradient gives. *)
  f : nat -> Weights -> R;  grad_f : nat -> Weights -> Weights;
  f_slope : forall i u v,
    has_slope (fun s => f i (add u (scale s v))) (fun s => inner (grad_f i (add u (scale s v))) v);
  f_local : forall i u v, agree u v -> f i u = f i v /\ agree (grad_f i u) (grad_f i v);

  (* The signs of the neurons, and the activation. They say something of f only under `Network`. *)
  a : nat -> R;  a_sign : forall j, a j = 1 \/ a j = -1;
  phi : R -> R;  d_phi : R -> R;  phi_slope : has_slope phi d_phi }.

Section Descent.
Context {P : Problem}.

Definition stepsize := INR m * eta.
Definition risk w := mean n (fun i => loss (y i * f i w)).
Definition gradient w : Weights := fun j k => mean n (fun i => d_loss (y i * f i w) * y i * grad_f i w j k).
Fixpoint iterate (w0 : Weights) (t : nat) : Weights :=
  match t with O => w0 | S s => add (iterate w0 s) (scale (- stepsize) (gradient (iterate w0 s))) end.
Definition comparator : Weights := fun j => point_scale (a j) direction.

(** * The paper's assumptions *)

Definition Network := forall i w,
  f i w = mean m (fun j => a j * phi (dot (x i) (w j))) /\
  grad_f i w = fun j => point_scale (a j * d_phi (dot (x i) (w j)) / INR m) (x i).
Definition Short := every n (fun i => point_norm (x i) <= 1).

Definition A_1A rho := forall w, every n (fun i => norm (grad_f i w) <= rho).
Definition A_1B beta := forall w u, every n (fun i =>
  norm (add (grad_f i w) (scale (-1) (grad_f i u))) <= beta * norm (add w (scale (-1) u))).
Definition A_1C kappa := forall w, every n (fun i => Rabs (f i w - inner (grad_f i w) w) <= kappa).

Definition A_two_layer := Network /\ Short.
Definition A_slope C := Network /\ forall z, Rabs (d_phi z) <= C.
(* The paper bounds |φ′|, and so allows a decreasing φ too. To negate it and the signs a leaves f as it is. *)
Definition A_2A alpha := A_two_layer /\ forall z, alpha <= d_phi z <= 1.
Definition A_2B beta := Network /\ forall z z2, Rabs (d_phi z - d_phi z2) <= beta * Rabs (z - z2).
Definition A_2C kappa := Network /\ forall z, Rabs (phi z - z * d_phi z) <= kappa.

Definition A_3 gamma := Short /\ point_norm direction = 1 /\ every n (fun i => gamma <= y i * dot (x i) direction).

Definition A_sigmoid := Network /\ forall z, phi z = sigmoid z.
Definition A_two_point gamma := INR n = 2 /\ every n (fun i => y i = 1) /\ 0 < gamma < 1 / 10 /\
  dot (x 0) (x 1) = gamma ^ 2 - (1 - gamma ^ 2) / 2 /\ point_norm (x 1) ^ 2 = gamma ^ 2 + (1 - gamma ^ 2) / 4.
End Descent.
