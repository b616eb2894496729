(* Where powers and the elementary functions are continuous and differentiable, and Taylor's theorem. *)
From Coquelicot Require Import Hierarchy Continuity Derive AutoDerive.
From GdVerify Require Import Erf.
From GdVerify Require Export Powers.

Local Lemma near_ext (h g : R -> R) r l : locally r (fun z => g z = h z) -> is_derive g r l -> derivable_pt_lim h r l.
Proof. intros E D. apply is_derive_Reals, (is_derive_ext_loc _ _ _ _ E D). Qed.
Lemma slope_continuous h r l : derivable_pt_lim h r l -> continuity_pt h r.
Proof. intros D. apply derivable_continuous_pt. now exists l. Qed.
Lemma slope_is h r l l' : derivable_pt_lim h r l -> l = l' -> derivable_pt_lim h r l'. Proof. now intros ? <-. Qed.

(** * Powers *)

Local Ltac branches := unfold power, If; repeat destruct decide; try lra.
Local Lemma power_below z k : z < 0 -> whole k -> power z k = cos (PI * k) * exp (k * ln (- z)).
Proof.
  intros N [i ->]. assert (floor (IZR i) = IZR i).
  { unfold floor, Int_part. rewrite <- (up_tech (IZR i) i); rewrite ?minus_IZR, ?plus_IZR; lra. }
  branches. replace (IZR i) with 0. rewrite Rmult_0_r, Rmult_0_l, cos_0, exp_0. lra.
Qed.
Lemma power_natural z i : power z (INR i) = z ^ i.
Proof. now rewrite INR_IZR_INZ, power_whole, pow_powerRZ. Qed.
Lemma power_reciprocal_root z : 0 < z -> power z (Q2R (-1 # 2)) = / sqrt z.
Proof. intros P. rewrite power_exp, <- Rpower_sqrt, <- Rpower_Ropp by auto. unfold Rpower, Q2R; cbn. f_equal. lra. Qed.

Lemma power_slope r k : power_domain r k -> (r = 0 -> exists i, k = INR (S i)) ->
  power_domain r (k - 1) /\ derivable_pt_lim (fun z => power z k) r (k * power r (k - 1)).
Proof.
  intros [_ W] C. destruct (Rtotal_order r 0) as [N|[Z|P]].
  - specialize (W N). assert (whole (k - 1)) by (destruct W as [i ->]; exists (i - 1)%Z; now rewrite minus_IZR).
    split; [split; auto; lra|]. apply (near_ext _ (fun z => cos (PI * k) * exp (k * ln (- z)))).
    + generalize (open_lt _ _ N). apply filter_imp. intros. now rewrite power_below.
    + auto_derive; [lra|]. rewrite power_below by auto. replace (PI * k) with (PI * (k - 1) + PI) by ring.
      replace (k * ln (- r)) with ((k - 1) * ln (- r) + ln (- r)) by ring. rewrite neg_cos, exp_plus, exp_ln by lra.
      field. lra.
  - destruct (C Z) as [i ->]. replace (INR (S i) - 1) with (INR i) by (rewrite S_INR; ring).
    split; [split; [auto using pos_INR | lra]|]. rewrite power_natural. apply (near_ext _ (fun z => z ^ S i)).
    + apply filter_forall. intros. now rewrite power_natural.
    + apply is_derive_Reals, derivable_pt_lim_pow.
  - split; [split; lra|]. apply (near_ext _ (fun z => Rpower z k)).
    + generalize (open_gt _ _ P). apply filter_imp. intros. now rewrite power_exp.
    + rewrite power_exp by auto. now apply is_derive_Reals, derivable_pt_lim_power.
Qed.

Lemma power_continuous r k : power_domain r k -> continuity_pt (fun z => power z k) r.
Proof.
  intros D. destruct (Req_dec r 0) as [->|]; [|eapply slope_continuous, power_slope; tauto].
  destruct (proj1 D eq_refl) as [K| <-].
  2: { apply continuity_pt_const. intros u v. now rewrite !(power_natural _ 0). }
  intros eps E. exists (exp (ln eps / k)). split; [apply exp_pos|]. intros z [_ L]. cbn in *. unfold R_dist in *.
  replace (power 0 k) with 0 by branches. rewrite Rminus_0_r in *.
  assert (S : z <> 0 -> exp (k * ln (Rabs z)) < eps).
  { intros Z%Rabs_pos_lt. apply (ln_increasing _ _ Z) in L. rewrite ln_exp in L. rewrite <- (exp_ln _ E).
    apply exp_increasing. rewrite Rmult_comm. now apply Rcomplements.Rlt_div_r. }
  clear L. branches.
  - rewrite Rabs_pos_eq in *; try apply Rlt_le, exp_pos; lra.
  - rewrite Rabs_left in S by lra. pose proof (COS_bound (PI * k)). pose proof (exp_pos (k * ln (- z))).
    assert (exp (k * ln (- z)) < eps) by lra. apply Rabs_def1; nra.
  - now rewrite Rabs_R0.
Qed.

(** * Functions *)

Definition slope g r := match g with
  | Base => 1 | Exp => exp r | Log => / r | Sin => cos r | Cos => - sin r | Atan => / (1 + r * r)
  | Asin => / sqrt (1 - r * r) | Erf => 2 * exp (- r * r) * / sqrt PI end.

Lemma applied_slope g r : domain g r -> (g = Asin -> -1 < r < 1) -> derivable_pt_lim (applied g) r (slope g r).
Proof.
  intros D A. destruct g; cbn [applied slope]; auto using derivable_pt_lim_exp, derivable_pt_lim_ln.
  - apply derivable_pt_lim_id.
  - apply derivable_pt_lim_sin.
  - apply derivable_pt_lim_cos.
  - apply (slope_is _ _ _ _ (derivable_pt_lim_atan r)). f_equal. ring.
  - apply (derive_pt_eq_1 _ _ _ (derivable_pt_asin r (A eq_refl))). rewrite derive_pt_asin. apply Rmult_1_l.
  - apply (slope_is _ _ _ _ (erf_derivative r)). replace (- r ^ 2) with (- r * r); lra.
Qed.

(* Coq's asin is constant beyond ±1. *)
Local Lemma asin_continuous : continuity_pt asin 1.
Proof.
  intros eps E. pose proof PI_RGT_0. pose (w := Rmax 0 (PI / 2 - eps)).
  assert (0 <= w) by apply Rmax_l. assert (PI / 2 - eps <= w) by apply Rmax_r.
  assert (w < PI / 2) by (apply Rmax_lub_lt; lra).
  assert (sin w < 1) by (rewrite <- sin_PI2; apply sin_increasing_1; lra).
  exists (1 - sin w). split; [lra|]. intros z [_ L]. cbn in *. unfold R_dist in *. apply Rabs_def2 in L.
  pose proof (asin_bound z). pose proof (SIN_bound w). rewrite asin_1. enough (w < asin z) by (apply Rabs_def1; lra).
  destruct (Rle_dec 1 z); [unfold asin; repeat destruct Rle_dec; lra|]. apply sin_increasing_0; rewrite ?sin_asin; lra.
Qed.
Lemma applied_continuous g r : domain g r -> continuity_pt (applied g) r.
Proof.
  intros D. destruct g; try now apply (slope_continuous _ _ _ (applied_slope _ _ D ltac:(discriminate))).
  destruct D as [[L| <-] [U|E]]; try lra; [|rewrite E; apply asin_continuous|].
  - eapply slope_continuous, applied_slope; cbn; lra.
  - apply (continuity_pt_ext (fun z => - asin (- z))); [intros; cbn; rewrite asin_opp; lra|].
    apply (continuity_pt_opp (fun z => asin (- z))), (continuity_pt_comp Ropp asin).
    + apply (continuity_pt_opp id), derivable_continuous, derivable_id.
    + replace (- -1) with 1 by lra. apply asin_continuous.
Qed.

(** * Mean values *)

Lemma mean_value h h' u v : u < v -> continuity_pt h u -> continuity_pt h v ->
  (forall z, u < z < v -> derivable_pt_lim h z (h' z)) -> exists z, u < z < v /\ h v - h u = h' z * (v - u).
Proof.
  intros L U V D.
  destruct (MVT h id u v (fun z Z => exist _ _ (D z Z)) (fun z _ => derivable_pt_id z) L) as (z & Z & E).
  - intros z [[?| <-] [?| ->]]; eauto using slope_continuous.
  - intros. apply derivable_continuous, derivable_id.
  - exists z. rewrite derive_pt_id in E. cbn in E. unfold id in E. split; lra.
Qed.

Theorem lagrange_remainder (h : nat -> R -> R) order c step :
  (forall k s, (k <= order)%nat -> 0 <= s <= 1 -> derivable_pt_lim (h k) (c + s * step) (h (S k) (c + s * step))) ->
  exists s, 0 < s < 1 /\ h O (c + step) = sum (S order) (fun k => h k c * step ^ k / INR (Factorial.fact k))
    + h (S order) (c + s * step) * step ^ S order / INR (Factorial.fact (S order)).
Proof.
  intros D. pose (part k s := h k (c + s * step) * step ^ k / INR (Factorial.fact k)).
  pose (G i s := sum (S i) (fun k => part k s * (1 - s) ^ k)).
  assert (P : forall k s, (k <= order)%nat -> 0 <= s <= 1 -> is_derive (part k) s (INR (S k) * part (S k) s)).
  { intros k s K I. pose proof (proj2 (is_derive_Reals _ _ _) (D k s K I)) as E. unfold part.
    rewrite fact_simpl, mult_INR.
    generalize (INR_fact_neq_0 k) (not_0_INR (S k) ltac:(lia)). generalize (INR (Factorial.fact k)) (INR (S k)). intros.
    auto_derive; [eexists; apply E|]. rewrite (is_derive_unique (fun z : R => h k z) _ _ E). cbn [pow]. now field. }
  assert (Q : forall k s, is_derive (fun s => (1 - s) ^ k) s (- INR k * (1 - s) ^ pred k)).
  { intros. auto_derive; auto. unfold Rminus. ring. }
  assert (G' : forall i s, (i <= order)%nat -> 0 <= s <= 1 ->
    derivable_pt_lim (G i) s (INR (S i) * part (S i) s * (1 - s) ^ i)).
  { induction i; intros s K I; (eapply slope_is; [apply derivable_pt_lim_plus;
      [|apply derivable_pt_lim_mult; apply is_derive_Reals; [now apply P | apply Q]]|]).
    - apply derivable_pt_lim_const.
    - cbn. ring.
    - apply IHi; auto; lia.
    - cbn [pred]. ring. }
  assert (G1 : G order 1 = h O (c + step)).
  { clear. unfold G. induction order; cbn [sum pow] in *; [unfold part; rewrite Rmult_1_l; cbn|]; lra. }
  assert (G0 : G order 0 = sum (S order) (fun k => h k c * step ^ k / INR (Factorial.fact k))).
  { unfold G, part. f_equal. apply FunctionalExtensionality.functional_extensionality. intros k.
    now rewrite Rminus_0_r, pow1, Rmult_0_l, Rplus_0_r, Rmult_1_r. }
  rewrite <- G0, <- G1. set (gap := G order 1 - G order 0).
  destruct (MVT_cor2 (fun s => G order s + gap * (1 - s) ^ S order)
    (fun s => (part (S order) s - gap) * (INR (S order) * (1 - s) ^ order)) 0 1 Rlt_0_1) as (s & E & I).
  - intros s I. eapply slope_is; [apply derivable_pt_lim_plus; [now apply G'|]|].
    + apply (derivable_pt_lim_scal (fun s => (1 - s) ^ S order)), is_derive_Reals, Q.
    + cbn [pred]. ring.
  - exists s. split; auto. fold (part (S order) s). rewrite Rminus_0_r, pow1 in E. cbn [pow] in E.
    assert (0 < INR (S order) * (1 - s) ^ order).
    { apply Rmult_lt_0_compat; [apply lt_0_INR; lia | apply pow_lt; lra]. }
    enough (part (S order) s - gap = 0) by (unfold gap in *; lra).
    apply (Rmult_eq_reg_r (INR (S order) * (1 - s) ^ order)); unfold gap in *; lra.
Qed.
