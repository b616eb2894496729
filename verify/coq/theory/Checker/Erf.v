(* The error function: its derivative, its series, and its tail. *)
From Coq Require Import Lra Lia.
From GdVerify Require Import Definitions.
From Coquelicot Require Import Hierarchy Continuity Derive RInt RInt_analysis AutoDerive.

Local Lemma root_pi : 0 < sqrt PI. Proof. apply sqrt_lt_R0, PI_RGT_0. Qed.
Local Lemma mean_value h h' u v : u < v -> (forall z, u <= z -> is_derive h z (h' z)) ->
  exists z, h v - h u = h' z * (v - u) /\ u < z < v.
Proof. intros L D. apply (MVT_cor2 _ _ _ _ L). intros z [? _]. now apply is_derive_Reals, D. Qed.
Local Lemma constant (h : R -> R) z : (forall t, is_derive h t 0) -> h z = h 0.
Proof.
  intros D. destruct (Rtotal_order z 0) as [L|[->|L]]; auto; destruct (mean_value h (fun _ => 0) _ _ L) as (t & ? & _);
    auto; lra.
Qed.
Local Lemma integrable (h : R -> R) u v : (forall t, ex_derive h t) -> ex_RInt h u v.
Proof. intros D. apply (ex_RInt_continuous h). intros t _. apply (ex_derive_continuous h), D. Qed.

Local Lemma erf_slope z : is_derive erf z (2 / sqrt PI * exp (- z ^ 2)).
Proof.
  apply is_derive_scal, (is_derive_RInt (fun s => exp (- s ^ 2)) _ 0).
  - apply filter_forall. intros t. apply (RInt_correct (fun s => exp (- s ^ 2))), integrable. intros. now auto_derive.
  - apply (ex_derive_continuous (fun s => exp (- s ^ 2))). now auto_derive.
Qed.
Local Lemma erf_smooth z : ex_derive (fun t => erf t) z. Proof. eexists. apply erf_slope. Qed.
Local Lemma erf_Derive z : Derive (fun t => erf t) z = 2 / sqrt PI * exp (- z ^ 2).
Proof. apply is_derive_unique, erf_slope. Qed.
Local Ltac differentiate :=
  auto_derive; [repeat split; try apply erf_smooth; try nra | rewrite ?erf_Derive; cbn [pow]].

Lemma erf_derivative z : derivable_pt_lim erf z (2 / sqrt PI * exp (- z ^ 2)).
Proof. apply is_derive_Reals, erf_slope. Qed.
Lemma erf_0 : erf 0 = 0.
Proof. unfold erf. rewrite RInt_point. apply Rmult_0_r. Qed.
Lemma erf_odd z : erf (- z) = - erf z.
Proof.
  enough (erf (- z) + erf z = erf (- 0) + erf 0) as E by (rewrite Ropp_0, erf_0 in E; lra).
  apply (constant (fun t => erf (- t) + erf t)). intros t. differentiate.
  replace (- t * (- t * 1)) with (t * (t * 1)); ring.
Qed.
Lemma erf_increasing u v : u < v -> erf u < erf v.
Proof.
  intros L. destruct (mean_value _ _ _ _ L (fun z _ => erf_slope z)) as (z & E & _). apply Rminus_gt_0_lt. rewrite E.
  repeat apply Rmult_lt_0_compat; auto using exp_pos, Rinv_0_lt_compat, root_pi; lra.
Qed.

(** * The Gaussian integral: π/4·erf² z + ∫₀¹ exp(−z²(1 + t²))/(1 + t²) dt is constant. *)

Local Definition kernel z t := exp (- z ^ 2 * (1 + t ^ 2)) / (1 + t ^ 2).
Local Definition rest z : R := RInt (kernel z) 0 1.

Local Lemma kernel_smooth z t : ex_derive (kernel z) t. Proof. unfold kernel. auto_derive. nra. Qed.
Local Lemma kernel_slope z t : is_derive (fun u => kernel u t) z (-2 * z * exp (- (z * z) * (1 + t * t))).
Proof. unfold kernel. differentiate. rewrite !Rmult_1_r. field. nra. Qed.
Local Lemma rest_slope z : is_derive rest z (- sqrt PI * exp (- z ^ 2) * erf z).
Proof.
  pose proof root_pi. replace (_ * erf z) with (RInt (fun t => Derive (fun u => kernel u t) z) 0 1).
  - unfold rest. apply (is_derive_RInt_param kernel); try (apply filter_forall; intros).
    + eexists. apply kernel_slope.
    + intros t _. eapply continuity_2d_pt_ext; [intros; symmetry; apply is_derive_unique, kernel_slope|].
      repeat lazymatch goal with
        | |- continuity_2d_pt (fun _ _ => _ * _) _ _ => apply continuity_2d_pt_mult
        | |- continuity_2d_pt (fun _ _ => _ + _) _ _ => apply continuity_2d_pt_plus
        | |- continuity_2d_pt (fun _ _ => - _) _ _ => apply continuity_2d_pt_opp
        | |- continuity_2d_pt (fun _ _ => exp _) _ _ =>
          apply (continuity_1d_2d_pt_comp exp); [apply derivable_continuous, derivable_exp|] end;
        auto using continuity_2d_pt_id1, continuity_2d_pt_id2, continuity_2d_pt_const.
    + apply integrable, kernel_smooth.
  - erewrite RInt_ext by (intros; apply is_derive_unique, kernel_slope).
    erewrite is_RInt_unique; [|apply (is_RInt_derive (fun t => - sqrt PI * exp (- z ^ 2) * erf (z * t))); intros t _].
    + unfold minus, plus, opp; cbn. rewrite Rmult_0_r, erf_0, !Rmult_1_r. lra.
    + differentiate. replace (- (z * z) * _) with (- (z * (z * 1)) + - (z * t * (z * t * 1))) by ring.
      rewrite exp_plus. field. lra.
    + apply (ex_derive_continuous (fun t => -2 * z * exp (- (z * z) * (1 + t * t)))). now auto_derive.
Qed.
Local Lemma rest_0 : rest 0 = PI / 4.
Proof.
  unfold rest. erewrite is_RInt_unique; [|apply (is_RInt_derive atan); intros t _].
  - rewrite atan_1, atan_0. unfold minus, plus, opp; cbn. lra.
  - apply is_derive_Reals. unfold kernel. replace (- 0 ^ 2 * _) with 0 by ring. unfold Rdiv.
    rewrite exp_0, Rmult_1_l. apply derivable_pt_lim_atan.
  - apply (ex_derive_continuous (kernel 0)), kernel_smooth.
Qed.
Local Lemma gaussian z : PI / 4 * erf z ^ 2 + rest z = PI / 4.
Proof.
  rewrite (constant (fun z => PI / 4 * erf z ^ 2 + rest z)); [rewrite erf_0, rest_0; ring|]. intros t.
  differentiate; [eexists; apply rest_slope|]. rewrite (is_derive_unique (fun z : R => rest z) _ _ (rest_slope t)).
  cbn [pow].
  pose proof root_pi. rewrite <- (sqrt_sqrt PI) at 1 by apply Rlt_le, PI_RGT_0. field. lra.
Qed.
Local Lemma rest_bounds z : 0 < rest z <= exp (- z ^ 2).
Proof.
  assert (K : forall t, 0 < kernel z t <= exp (- z ^ 2)).
  { intros t. unfold kernel. replace (_ * (1 + _)) with (- z ^ 2 + - (z * t) ^ 2) by ring.
    rewrite exp_plus, (exp_Ropp ((z * t) ^ 2)). unfold Rdiv. rewrite Rmult_assoc, <- Rinv_mult.
    pose proof (exp_ineq1_le ((z * t) ^ 2)). pose proof (pow2_ge_0 t). pose proof (pow2_ge_0 (z * t)).
    pose proof (exp_pos (- z ^ 2)). set (w := _ * (1 + _)). assert (1 <= w) by (unfold w; nra).
    assert (0 < / w <= / 1) by (split; [apply Rinv_0_lt_compat | apply Rinv_le_contravar]; lra). nra. }
  unfold rest. split.
  - apply RInt_gt_0; intros; [lra | apply K | apply (ex_derive_continuous (kernel z)), kernel_smooth].
  - apply Rle_trans with ((1 - 0) * exp (- z ^ 2)); [|lra]. eapply Rle_trans; [apply Rle_abs|].
    apply abs_RInt_le_const; [lra | apply integrable, kernel_smooth |]. intros t _. specialize (K t).
    rewrite Rabs_pos_eq; lra.
Qed.

Lemma erf_bounds z : -1 < erf z < 1.
Proof. pose proof (gaussian z). destruct (rest_bounds z). pose proof PI_RGT_0. assert (erf z ^ 2 < 1); nra. Qed.
Local Lemma bell_decays z : exp (- z ^ 2) * z <= 1.
Proof.
  pose proof (exp_ineq1_le (z ^ 2)). pose proof (exp_pos (- z ^ 2)). assert (z <= exp (z ^ 2)) by nra.
  rewrite <- exp_0, <- (Rplus_opp_l (z ^ 2)), exp_plus. nra.
Qed.
Local Lemma erf_settles z : 0 < z -> (1 - erf z) * z <= 2.
Proof.
  intros L. pose proof (bell_decays z). enough (1 - erf z <= 2 * exp (- z ^ 2)) by nra.
  pose proof (erf_increasing _ _ L) as I. rewrite erf_0 in I. destruct (erf_bounds z), (rest_bounds z).
  pose proof (gaussian z). pose proof PI2_1. assert (erf z ^ 2 <= erf z) by nra. nra.
Qed.

(** * The series. The sums of an even number of its terms lie below, and the others above. *)

Definition erf_series count z := sum count (fun k => (-1) ^ k * z ^ (2 * k + 1) / (INR (fact k) * INR (2 * k + 1))).
Local Definition exp_series count z := sum count (fun k => (-1) ^ k * z ^ k / INR (fact k)).

Local Lemma alternates (h h' : R -> R) c z : h 0 = 0 -> (forall t, is_derive h t (h' t)) ->
  (forall t, 0 <= t -> 0 <= c * h' t) -> 0 <= z -> 0 <= c * h z.
Proof.
  intros Z D P [L| <-]; [|rewrite Z; lra]. destruct (mean_value h h' _ _ L) as (t & E & T & _); auto.
  specialize (P t (Rlt_le _ _ T)). replace (h z) with (h' t * z) by lra. nra.
Qed.
Local Lemma next_slope (h : R -> R) c e k z d d' : is_derive h z d -> d + c * (INR k * z ^ pred k) / e = d' ->
  is_derive (fun t => h t + c * t ^ k / e) z d'.
Proof. intros D <-. apply (is_derive_plus h); auto. auto_derive; auto. unfold Rdiv. ring. Qed.
Local Lemma exp_alternates count : forall z, 0 <= z -> 0 <= (-1) ^ count * (exp (- z) - exp_series count z).
Proof.
  induction count as [|count IH]; intros z; [cbn; pose proof (exp_pos (- z)); lra|].
  apply (alternates (fun z => exp (- z) - exp_series (S count) z) (fun z => - exp (- z) - - exp_series count z)).
  - rewrite Ropp_0, exp_0. clear. unfold exp_series. induction count; cbn [sum pow] in *; [cbn|]; lra.
  - intros t. apply (is_derive_minus (fun z => exp (- z))); [differentiate; ring|]. clear. unfold exp_series.
    induction count; [cbn; differentiate; lra|]. apply (next_slope _ _ _ _ _ _ _ IHcount).
    rewrite fact_simpl, mult_INR. cbn [sum pow pred]. field. auto using INR_fact_neq_0, not_0_INR.
  - intros t T%IH. cbn [pow]. lra.
Qed.
Lemma erf_alternates count z : 0 <= z -> 0 <= (-1) ^ count * (sqrt PI / 2 * erf z - erf_series count z).
Proof.
  apply (alternates (fun z => _ * erf z - erf_series count z) (fun z => exp (- z ^ 2) - exp_series count (z ^ 2))).
  - rewrite erf_0. unfold erf_series. induction count; cbn [sum]; [|rewrite pow_i by lia]; lra.
  - intros t. apply (is_derive_minus (fun z => _ * erf z)); [differentiate; field; apply Rgt_not_eq, root_pi|].
    unfold erf_series, exp_series. induction count; [cbn; now differentiate|]. apply (next_slope _ _ _ _ _ _ _ IHcount).
    cbn [sum]. rewrite <- pow_mult, Nat.add_1_r. cbn [pred]. field. auto using INR_fact_neq_0, not_0_INR.
  - intros t _. apply exp_alternates, pow2_ge_0.
Qed.

(** * The tail *)

(* A function that decreases, and stays above −c/t, is positive. *)
Local Lemma decays (h h' : R -> R) c z : 0 < z ->
  (forall t, 0 < t -> is_derive h t (- h' t) /\ 0 < h' t /\ - c <= h t * t) -> 0 < h z.
Proof.
  intros Z H. assert (D : forall u v, 0 < u -> u < v -> h v < h u).
  { intros u v U L. destruct (mean_value h (fun t => - h' t) _ _ L) as (t & E & T); [intros; apply H; lra|].
    destruct (H t) as (_ & ? & _); nra. }
  assert (h (z + 1) < h z) by (apply D; lra). destruct (Rle_lt_dec 0 (h (z + 1))) as [|N]; [lra|].
  pose (t := Rmax (z + 2) (c / - h (z + 1))). assert (z + 2 <= t) by apply Rmax_l.
  assert (c / - h (z + 1) <= t) by apply Rmax_r. assert (c / - h (z + 1) * - h (z + 1) = c) by (field; lra).
  assert (h t < h (z + 1)) by (apply D; lra). destruct (H t) as (_ & _ & ?); nra.
Qed.
Lemma erf_tail z : 0 < z -> z / (z * z + 1 / 2) < sqrt PI * exp (z ^ 2) * (1 - erf z) < 1 / z.
Proof.
  intros Z. pose proof root_pi as Q.
  assert (L : 0 < sqrt PI * (1 - erf z) - exp (- z ^ 2) * (z / (z * z + 1 / 2))).
  { apply (decays (fun t => _ * (1 - erf t) - exp (- t ^ 2) * (t / (t * t + 1 / 2)))
      (fun t => exp (- t ^ 2) / (t * t + 1 / 2) ^ 2) 1 _ Z). intros t T. split; [|split].
    - differentiate. field. nra.
    - apply Rdiv_lt_0_compat; [apply exp_pos | apply pow_lt; nra].
    - assert (t / (t * t + 1 / 2) <= 1) by (apply Rcomplements.Rle_div_l; pose proof (pow2_ge_0 (t - 1 / 2)); nra).
      pose proof (bell_decays t). assert (0 < exp (- t ^ 2) * t) by auto using Rmult_lt_0_compat, exp_pos.
      assert (0 < sqrt PI * (1 - erf t) * t) by (destruct (erf_bounds t); repeat apply Rmult_lt_0_compat; lra). nra. }
  assert (U : 0 < exp (- z ^ 2) * (1 / z) - sqrt PI * (1 - erf z)).
  { apply (decays (fun t => exp (- t ^ 2) * (1 / t) - _ * (1 - erf t)) (fun t => exp (- t ^ 2) / t ^ 2)
    (2 * sqrt PI) _ Z).
    clear L. intros t T. split; [|split].
    - differentiate. field. lra.
    - apply Rdiv_lt_0_compat; [apply exp_pos | now apply pow_lt].
    - pose proof (erf_settles t T). pose proof (exp_pos (- t ^ 2)).
      assert (exp (- t ^ 2) * (1 / t) * t = exp (- t ^ 2)) by (field; lra). nra. }
  assert (E : exp (- z ^ 2) * (sqrt PI * exp (z ^ 2) * (1 - erf z)) = sqrt PI * (1 - erf z)).
  { rewrite exp_Ropp. field. apply Rgt_not_eq, exp_pos. }
  split; apply (Rmult_lt_reg_l _ _ _ (exp_pos (- z ^ 2))); lra.
Qed.
