(* The definitions mean what their names say, and no assumption is vacuous. *)
From Coq Require Import Lra Lia Psatz List FunctionalExtensionality.
From GdVerify Require Import Definitions Vectors.

(** * The named functions have values, and each `d_` is a derivative *)

Theorem functions_have_values z : 0 < 1 + exp z /\ 0 < loss z /\ 0 < expm1 (exp z).
Proof.
  pose proof (exp_pos z). pose proof (exp_pos (- z)). pose proof (exp_increasing 0 (exp z)). rewrite exp_0 in *.
  unfold expm1. repeat split; try lra. rewrite <- ln_1. apply ln_increasing; lra.
Qed.

Local Lemma d_same {g z u} v : derivable_pt_lim g z u -> u = v -> derivable_pt_lim g z v.
Proof. now intros ? <-. Qed.
Local Ltac differentiate := cbv beta; lazymatch goal with
  | |- derivable_pt_lim (fun z => z) _ _ => apply derivable_pt_lim_id
  | |- derivable_pt_lim (fun _ => ?c) _ _ => apply derivable_pt_lim_const
  | |- derivable_pt_lim (fun z => @?g z + @?h z) _ _ => apply (derivable_pt_lim_plus g h); differentiate
  | |- derivable_pt_lim (fun z => @?g z - @?h z) _ _ => apply (derivable_pt_lim_minus g h); differentiate
  | |- derivable_pt_lim (fun z => @?g z * @?h z) _ _ => apply (derivable_pt_lim_mult g h); differentiate
  | |- derivable_pt_lim (fun z => @?g z / @?h z) _ _ => apply (derivable_pt_lim_div g h); [differentiate ..|]
  | |- derivable_pt_lim (fun z => - @?g z) _ _ => apply (derivable_pt_lim_opp g); differentiate
  | |- derivable_pt_lim (fun z => exp (@?g z)) _ _ =>
    apply (derivable_pt_lim_comp g exp); [differentiate | apply derivable_pt_lim_exp]
  | |- derivable_pt_lim (fun z => ln (@?g z)) _ _ =>
    apply (derivable_pt_lim_comp g ln); [differentiate | apply derivable_pt_lim_ln]
  | _ => idtac end.

Theorem derivatives z :
  derivable_pt_lim loss z (d_loss z) /\ derivable_pt_lim psi z (d_psi z) /\ derivable_pt_lim iota z (d_iota z).
Proof.
  destruct (functions_have_values (- z)) as (? & _ & ?), (functions_have_values z) as (? & ? & _).
  pose proof (exp_pos z).
  unfold d_psi, d_iota, d_loss, psi, iota, loss, softplus, sigmoid, expm1 in *. rewrite Ropp_involutive.
  repeat split; (eapply d_same; [differentiate; assumption|]); cbv beta; rewrite ?exp_Ropp in *; field; lra.
Qed.

(** * The gradient is the derivative of the risk *)

Local Lemma d_mean k g g' s : every k (fun i => derivable_pt_lim (g i) s (g' i)) ->
  derivable_pt_lim (fun s => mean k (fun i => g i s)) s (mean k g').
Proof.
  intros D. apply (derivable_pt_lim_scal_right (fun s => sum k (fun i => g i s))).
  induction k; [exact (derivable_pt_lim_const 0 s)|]. apply every_S in D as []. apply derivable_pt_lim_plus; auto.
Qed.
Local Lemma slope_sum k g g' : (forall i, has_slope (g i) (g' i)) ->
  has_slope (fun s => sum k (fun i => g i s)) (fun s => sum k (fun i => g' i s)).
Proof.
  intros S. assert (H : forall low high,
    slope_on low high (fun s => sum k (fun i => g i s)) (fun s => sum k (fun i => g' i s))).
  { induction k; intros; [exact (on_const 0) | exact (on_add (IHk _ _) (on_everywhere (S k)))]. }
  split; [intros z; apply (H z z); lra | apply H].
Qed.
Local Lemma slope_same {g g'} h h' :
  has_slope g g' -> (forall s, g s = h s) -> (forall s, g' s = h' s) -> has_slope h h'.
Proof. now intros ? ->%functional_extensionality ->%functional_extensionality. Qed.
Local Lemma slope_through {g g'} F F' : (forall z, derivable_pt_lim F z (F' z)) -> has_slope g g' ->
  has_slope (fun s => F (g s)) (fun s => F' (g s) * g' s).
Proof.
  intros D [C S]. split; [intros z; apply (continuity_pt_comp g F), derivable_continuous_pt; [apply C | eexists;
    apply D]|].
  intros low high. destruct (S low high) as [kinks K]. exists kinks. intros. apply (derivable_pt_lim_comp g F); auto.
Qed.
Local Lemma d_margin c z : derivable_pt_lim (fun z => loss (c * z)) z (d_loss (c * z) * c).
Proof.
  eapply d_same; [apply (derivable_pt_lim_comp (fun z => c * z) loss); [differentiate | apply derivatives] | cbv beta;
    ring].
Qed.

(* At any weights and in any direction in which the outputs have their derivatives, *)
Theorem gradient_is_the_derivative {P : Problem} v s (line := fun w s => add w (scale s v)) w :
  every n (fun i => derivable_pt_lim (fun s => f i (line w s)) s (inner (grad_f i (line w s)) v)) ->
  derivable_pt_lim (fun s => risk (line w s)) s (inner (gradient (line w s)) v).
Proof.
  intros D. rewrite inner_gradient. apply (d_mean n (fun i s => loss (y i * f i (line w s)))). intros i I.
  exact (derivable_pt_lim_comp _ _ _ _ _ (D i I) (d_margin _ _)).
Qed.

(* and so on every line, except at finitely many kinks. *)
Theorem gradient_is_the_slope {P : Problem} w v :
  has_slope (fun s => risk (add w (scale s v))) (fun s => inner (gradient (add w (scale s v))) v).
Proof.
  eapply slope_same.
  - eapply (slope_through (fun z => z * / INR n) (fun _ => / INR n)), (slope_sum n).
    + intros. eapply d_same; [differentiate | cbv beta; ring].
    + intros i. exact (slope_through _ _ (d_margin (y i)) (f_slope i w v)).
  - reflexivity.
  - intros. rewrite inner_gradient. apply Rmult_comm.
Qed.

(** * Every two-layer network whose activation has a slope is a `Problem` *)

Local Lemma slope_along {g g'} p q : has_slope g g' -> has_slope (fun s => g (p + s * q)) (fun s => g' (p + s * q) * q).
Proof.
  intros [C S]. assert (D : forall s, derivable_pt_lim (fun s => p + s * q) s q).
  { intros. eapply d_same; [differentiate | cbv beta; ring]. }
  split; [intros s; apply (continuity_pt_comp (fun s => p + s * q) g), C; apply derivable_continuous_pt; eexists;
    apply D|].
  intros low high. destruct (Req_dec q 0) as [-> | Q].
  - exists nil. intros. rewrite Rmult_0_r with (r := g' _).
    replace (fun s => g (p + s * 0)) with (fun _ : R => g p) by (extensionality s; f_equal; ring).
    apply derivable_pt_lim_const.
  - destruct (S (Rmin (p + low * q) (p + high * q)) (Rmax (p + low * q) (p + high * q))) as [kinks K].
    exists (map (fun z => (z - p) / q) kinks). intros s I N. apply (derivable_pt_lim_comp _ g _ _ _ (D s)), K.
    + unfold Rmin, Rmax. destruct Rle_dec, (Rdichotomy _ _ Q); nra.
    + contradict N. apply in_map_iff. eexists. split; [|exact N]. now field.
Qed.

Section Networks.
Context `{Sizes} (points : nat -> Point) (signs : nat -> R) (g g' : R -> R).
Definition output i (w : Weights) := mean m (fun j => signs j * g (dot (points i) (w j))).
Definition output_gradient i (w : Weights) : Weights :=
  fun j => point_scale (signs j * g' (dot (points i) (w j)) / INR m) (points i).

Theorem networks_have_slopes : has_slope g g' -> forall i u v,
  has_slope (fun s => output i (add u (scale s v))) (fun s => inner (output_gradient i (add u (scale s v))) v).
Proof.
  intros S i u v. eapply slope_same.
  - apply (slope_sum m). intros j. eapply (slope_through (fun z => signs j / INR m * z) (fun _ => signs j / INR m)).
    + intros. eapply d_same; [differentiate | cbv beta; ring].
    + exact (slope_along (dot (points i) (u j)) (dot (points i) (v j)) S).
  - intros. unfold output, mean, Rdiv. rewrite Rmult_comm, <- sum_scale. apply sum_eq. intros j _.
    unfold add, scale. rewrite dot_add_r, dot_scale_r. ring.
  - intros. apply sum_eq. intros j _. unfold output_gradient, add, scale, Rdiv.
    rewrite dot_scale_l, dot_add_r, dot_scale_r. ring.
Qed.

Theorem networks_are_local i u v :
  agree u v -> output i u = output i v /\ agree (output_gradient i u) (output_gradient i v).
Proof.
  intros A. assert (E : every m (fun j => dot (points i) (u j) = dot (points i) (v j))).
  { intros j J. apply sum_eq. intros k K. now rewrite (A j J k K). }
  split; [apply mean_eq; intros j J | intros j J k _; unfold output_gradient]; now rewrite (E j J).
Qed.
End Networks.

(** * One neuron with the activation c z + σ(z), on the two points of Theorem 4.3 *)

Local Lemma d_sigmoid z : derivable_pt_lim (fun z => sigmoid z) z (sigmoid z * (1 - sigmoid z)).
Proof. pose proof (exp_pos (- z)). unfold sigmoid. eapply d_same; [differentiate; lra | unfold Rsqr; field; lra]. Qed.
Local Lemma sigmoid_range z : 0 < sigmoid z < 1 /\ -1 <= z * (sigmoid z * (1 - sigmoid z)) <= 1.
Proof.
  pose proof (exp_pos (- z)). pose proof (exp_ineq1_le z). pose proof (exp_ineq1_le (- z)).
  assert (E : sigmoid z * exp (- z) = 1 - sigmoid z) by (unfold sigmoid; field; lra).
  assert (F : (1 - sigmoid z) * exp z = sigmoid z) by (rewrite <- E, exp_Ropp; field; apply Rgt_not_eq, exp_pos).
  assert (B : 0 < sigmoid z < 1) by nra. split; [exact B|].
  assert (-1 <= z * sigmoid z) by nra. assert (z * (1 - sigmoid z) <= 1) by nra. nra.
Qed.

Definition leaky c z := c * z + sigmoid z.
Definition d_leaky c z := c + sigmoid z * (1 - sigmoid z).
Local Lemma leaky_slope c : has_slope (leaky c) (d_leaky c).
Proof.
  assert (D : forall z, derivable_pt_lim (leaky c) z (d_leaky c z)).
  { intros. unfold leaky, d_leaky. eapply d_same; [differentiate; apply d_sigmoid | ring]. }
  split; [intros z; apply derivable_continuous_pt; eexists; apply D | now exists nil].
Qed.
Local Lemma leaky_smooth c z z2 : Rabs (d_leaky c z - d_leaky c z2) <= 1 * Rabs (z - z2).
Proof.
  destruct (MVT_abs (d_leaky c) (fun z => sigmoid z * (1 - sigmoid z) * (1 - 2 * sigmoid z)) z2 z) as (u & -> & _).
  - intros. unfold d_leaky. eapply d_same; [differentiate; apply d_sigmoid | cbv beta; ring].
  - apply Rmult_le_compat_r; [apply Rabs_pos|]. destruct (sigmoid_range u) as [? _].
    assert (0 < sigmoid u * (1 - sigmoid u) < 1) by nra. apply Rabs_le. nra.
Qed.

Local Instance small : Sizes := {| n := 2; m := 1; d := 2; n_positive := Nat.lt_0_2; m_positive := Nat.lt_0_1 |}.
Definition two_points (i k : nat) := match k, i with O, _ => 60 / 901 | _, O => 899 / 901 | _, _ => - 899 / 1802 end.
Definition example c : Problem := {|
  x := two_points; y _ := 1; y_sign _ := or_introl eq_refl; direction k := match k with O => 1 | _ => 0 end;
  eta := 1; eta_positive := Rlt_0_1; a _ := 1; a_sign _ := or_introl eq_refl;
  phi := leaky c; d_phi := d_leaky c; phi_slope := leaky_slope c;
  f_slope := networks_have_slopes two_points (fun _ => 1) _ _ (leaky_slope c);
  f_local := networks_are_local two_points (fun _ => 1) (leaky c) (d_leaky c) |}.

Local Lemma short i : point_norm (two_points i) <= 1.
Proof. rewrite <- sqrt_1. apply sqrt_le_1_alt. destruct i; cbn; lra. Qed.
Local Lemma one_neuron u : norm u = point_norm (u O).
Proof. apply (f_equal sqrt), Rplus_0_l. Qed.
Local Lemma multiple_of_a_point u c i : u O = point_scale c (two_points i) -> norm u <= Rabs c.
Proof. intros E. rewrite one_neuron, E, point_norm_scale. pose proof (short i). pose proof (Rabs_pos c). nra. Qed.

Theorem assumptions_can_be_met : exists P : Problem,
  d_phi 0 <> d_phi (ln 3) /\   (* The activation is curved. *)
  A_1A 1 /\ A_1B 1 /\ A_1C 2 /\ A_two_layer /\ A_slope 1 /\ A_2A (1 / 2) /\ A_2B 1 /\ A_2C 2 /\
  A_3 (60 / 901) /\ A_two_point (60 / 901).
Proof.
  exists (example (1 / 2)). set (P := example (1 / 2)).
  assert (N : @Network P) by now split.
  assert (T : @A_two_layer P) by (split; [exact N | intros i _; apply short]).
  assert (S : forall z, 1 / 2 <= d_leaky (1 / 2) z <= 1).
  { intros. destruct (sigmoid_range z) as [? _]. pose proof (pow2_ge_0 (sigmoid z - 1 / 2)). unfold d_leaky. nra. }
  assert (B : forall z, Rabs (d_leaky (1 / 2) z) <= 1) by (intros z; apply Rabs_le; specialize (S z); lra).
  assert (K : forall z, Rabs (leaky (1 / 2) z - z * d_leaky (1 / 2) z) <= 2).
  { intros. pose proof (sigmoid_range z). apply Rabs_le. unfold leaky, d_leaky. lra. }
  refine (conj _ (conj _ (conj _ (conj _ (conj T (conj (conj N B) (conj (conj T S) (conj (conj N (leaky_smooth _))
    (conj (conj N K) (conj (conj (proj2 T) _) _)))))))))).
  - cbn. unfold d_leaky, sigmoid. rewrite !exp_Ropp, exp_0, exp_ln by lra. intros E. field_simplify in E. lra.
  - intros w i _. eapply Rle_trans, (B (dot (two_points i) (w O))). apply (multiple_of_a_point _ _ i).
    extensionality k. cbn - [dot]. unfold output_gradient, point_scale. cbn - [dot]. field.
  - intros w u i _. set (p := two_points i).
    eapply Rle_trans;
      [apply (multiple_of_a_point _ (d_leaky (1 / 2) (dot p (w O)) - d_leaky (1 / 2) (dot p (u O))) i)|].
    { extensionality k. cbn - [dot]. unfold add, scale, output_gradient, point_add, point_scale. cbn - [dot]. fold p.
      field. }
    eapply Rle_trans; [apply leaky_smooth|]. change (@norm _) with (@norm small). rewrite one_neuron.
    set (v := add w _ O). replace (_ - _) with (dot p v) by (unfold v, add, scale; rewrite dot_add_r, dot_scale_r;
      ring).
    pose proof (dot_cauchy p v). pose proof (short i : point_norm p <= 1). pose proof (sqrt_pos _ : 0 <= point_norm v).
    nra.
  - intros w i _. eapply Rle_trans, (K (dot (two_points i) (w O))). right. f_equal.
    cbn. unfold output, output_gradient, mean, point_scale. cbn. field.
  - split; [unfold point_norm; transitivity (sqrt 1); [f_equal; cbn; ring | apply sqrt_1] | intros i _; cbn; lra].
  - unfold A_two_point. rewrite <- dot_self. cbn. repeat split; lra.
Qed.

Theorem sigmoid_can_be_met : exists P : Problem, A_sigmoid.
Proof. exists (example 0). split; [now split | intros z; cbn; unfold leaky; ring]. Qed.

Definition everything := (functions_have_values, derivatives, @gradient_is_the_derivative, @gradient_is_the_slope,
  assumptions_can_be_met, sigmoid_can_be_met).
