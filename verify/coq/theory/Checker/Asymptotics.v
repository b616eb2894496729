(* Real functions of s as it tends to +∞, and Taylor's formula for a term. *)
From GdVerify Require Export Calculus.
From GdVerify Require Import Erf.
From Coquelicot Require Rcomplements.

Lemma always (P : R -> Prop) : (forall s, P s) -> eventually P. Proof. now exists 0. Qed.
Lemma given (P Q : R -> Prop) : eventually P -> eventually (fun s => P s -> Q s) -> eventually Q.
Proof. intros [u U] [v V]. exists (Rmax u v). intros s [? ?]%Rmax_Rlt. auto. Qed.
Lemma ever (P : Prop) : eventually (fun _ => P) -> P. Proof. intros [far H]. apply (H (far + 1)). lra. Qed.
(* Goes to an s at which all holds that does so eventually, and puts in the values that functions have there. *)
Ltac at_large s :=
  repeat match goal with H : eventually _ |- _ => apply (given _ _ H); clear H end;
  apply always; cbv beta; intros s; intros;
  repeat match goal with H : ?h s = _ |- _ => is_var h; try rewrite H in *; clear H end.

Definition vanishes (w : R -> R) := forall eps, 0 < eps -> eventually (fun s => Rabs (w s) < eps).
Definition diverges (g : R -> R) := forall M, eventually (fun s => M < g s).
Definition is_bounded (b : R -> R) := exists C, eventually (fun s => Rabs (b s) <= C).
Definition negligible (h g : R -> R) := exists w, vanishes w /\ eventually (fun s => h s = w s * g s).
Definition dominated (h g : R -> R) := exists C, eventually (fun s => Rabs (h s) <= C * Rabs (g s)).

Lemma constant_bounded r : is_bounded (fun _ => r). Proof. exists (Rabs r). apply always, (fun _ => Rle_refl _). Qed.
Lemma vanishing_bounded {w} : vanishes w -> is_bounded w.
Proof. intros W. exists 1. specialize (W 1 Rlt_0_1). at_large s. lra. Qed.
Lemma sum_bounded {b c} : is_bounded b -> is_bounded c -> is_bounded (fun s => b s + c s).
Proof. intros [B ?] [C ?]. exists (B + C). at_large s. pose proof (Rabs_triang (b s) (c s)). lra. Qed.
Lemma product_bounded {b c} : is_bounded b -> is_bounded c -> is_bounded (fun s => b s * c s).
Proof.
  intros [B ?] [C ?]. exists (B * C). at_large s. rewrite Rabs_mult. apply Rmult_le_compat; auto using Rabs_pos.
Qed.
Lemma zero_vanishes : vanishes (fun _ => 0). Proof. intros eps ?. apply always. now rewrite Rabs_R0. Qed.
Lemma sum_vanishes {v w} : vanishes v -> vanishes w -> vanishes (fun s => v s + w s).
Proof.
  intros V W eps E. assert (H : 0 < eps / 2) by lra. specialize (V _ H). specialize (W _ H). at_large s.
  pose proof (Rabs_triang (v s) (w s)). lra.
Qed.
Lemma product_vanishes {b w} : is_bounded b -> vanishes w -> vanishes (fun s => b s * w s).
Proof.
  intros [C B] W eps E. pose proof (Rle_abs C). assert (P : 0 < Rabs C + 1) by (pose proof (Rabs_pos C); lra).
  specialize (W _ (Rdiv_lt_0_compat _ _ E P)). at_large s. rewrite Rabs_mult.
  replace eps with ((Rabs C + 1) * (eps / (Rabs C + 1))) by (field; lra).
  apply Rmult_le_0_lt_compat; auto using Rabs_pos. lra.
Qed.
Lemma inverse_vanishes {g} : diverges g -> vanishes (fun s => / g s).
Proof.
  intros G eps E%Rinv_0_lt_compat. specialize (G (/ eps)). at_large s.
  rewrite Rabs_pos_eq, <- (Rinv_inv eps); [apply Rinv_lt_contravar; nra | apply Rlt_le, Rinv_0_lt_compat; lra].
Qed.
Lemma exp_diverges {g} : diverges g -> diverges (fun s => exp (g s)).
Proof. intros G M. specialize (G M). at_large s. pose proof (exp_ineq1_le (g s)). lra. Qed.
Lemma exp_negligible {u v g h : R -> R} : diverges (fun s => v s - u s) ->
  eventually (fun s => h s = exp (u s)) -> eventually (fun s => g s = exp (v s)) -> negligible h g.
Proof.
  intros D%exp_diverges%inverse_vanishes ? ?. eexists. split; [exact D|]. at_large s.
  rewrite <- exp_Ropp, <- exp_plus. f_equal. ring.
Qed.
Lemma dominated_factor {h g} : dominated h g -> exists b, is_bounded b /\ eventually (fun s => h s = b s * g s).
Proof.
  intros [C H]. exists (fun s => h s / g s). split; [exists (Rabs C)|]; at_large s; destruct (Req_dec (g s) 0) as [Z|Z].
  - unfold Rdiv. rewrite Z, Rinv_0, Rmult_0_r, Rabs_R0. apply Rabs_pos.
  - apply Rle_trans with C; [|apply Rle_abs]. apply (Rmult_le_reg_r _ _ _ (Rabs_pos_lt _ Z)). rewrite <- Rabs_mult.
    now replace (_ * g s) with (h s) by now field.
  - rewrite Z, Rabs_R0 in *. destruct (Req_dec (h s) 0) as [|?%Rabs_pos_lt]; lra.
  - now field.
Qed.

(** * Repeated logarithms *)

Fixpoint logs k s := match k with O => s | S k => ln (logs k s) end.

Lemma logs_diverge k : diverges (logs k).
Proof.
  induction k as [|k IH]; intros M; [now exists M|]. specialize (IH (exp M)). at_large s.
  rewrite <- (ln_exp M). apply ln_increasing; auto using exp_pos.
Qed.
Lemma log_negligible {g} : diverges g -> negligible (fun s => ln (g s)) g.
Proof.
  intros G. pose proof (G 1). exists (fun s => ln (g s) / g s). split; [|at_large s; field; lra].
  intros eps E. specialize (G (- ln (eps / 2) / (eps / 2))). at_large s.
  assert (0 < ln (g s)) by (rewrite <- ln_1; apply ln_increasing; lra).
  pose proof (exp_ineq1_le (ln (eps / 2) + ln (g s))) as L. rewrite exp_plus, !exp_ln in L by lra.
  rewrite Rabs_pos_eq by (apply Rlt_le, Rdiv_lt_0_compat; lra). apply Rcomplements.Rlt_div_l; [lra|].
  apply Rcomplements.Rlt_div_l in H; lra.
Qed.
Lemma logs_negligible j k : (j < k)%nat -> negligible (logs k) (logs j).
Proof.
  induction 1 as [|k _ (w & W & ?)]; [exact (log_negligible (logs_diverge j))|].
  destruct (log_negligible (logs_diverge k)) as (v & V & ?). exists (fun s => v s * w s).
  split; [exact (product_vanishes (vanishing_bounded V) W)|]. at_large s. cbn [logs]. nra.
Qed.

(** * The elementary functions *)

Lemma power_of_exp r k : power (exp r) k = exp (k * r). Proof. now rewrite power_exp, ln_exp by apply exp_pos. Qed.
Lemma power_stretched r e k : power_domain r k -> power (r * exp e) k = power r k * exp (k * e).
Proof.
  intros [_ W]. rewrite power_mult, power_of_exp; [easy|]. pose proof (exp_pos e).
  destruct (Rlt_le_dec r 0); [auto | right; lra].
Qed.
Lemma asin_by_half_angle r : -1 <= r <= 1 -> asin r = 2 * atan (r / (1 + sqrt (1 - r * r))).
Proof.
  intros B. fold (r²). rewrite <- cos_asin by auto. rewrite <- (sin_asin r) at 2 by auto.
  pose proof (asin_bound r). pose proof PI_RGT_0. replace (asin r) with (2 * (asin r / 2)) by lra.
  assert (T : - (PI / 2) < asin r / 2 < PI / 2) by lra. revert T. generalize (asin r / 2). intros t T.
  assert (0 < cos t) by now apply cos_gt_0. rewrite sin_2a, cos_2a_cos, <- (atan_tan t T) at 1.
  do 2 f_equal. unfold tan. field. nra.
Qed.
Lemma erf_is_flat r : 1 < r -> Rabs (erf r - 1) <= 256 * Rabs ((/ r) ^ 8).
Proof.
  intros L. destruct (erf_tail r) as [_ T]; [lra|]. destruct (erf_bounds r) as [_ B].
  assert (1 <= sqrt PI) by (rewrite <- sqrt_1; apply sqrt_le_1_alt; pose proof PI2_1; lra).
  assert (E : r ^ 8 / 256 <= exp (r ^ 2)).
  { pose (e := r ^ 2 / 4). replace (r ^ 8 / 256) with (e ^ 4) by (unfold e; field).
    replace (exp _) with (exp e ^ 4) by (cbn [pow]; rewrite Rmult_1_r, <- !exp_plus; f_equal; unfold e; field).
    apply pow_incr. pose proof (exp_ineq1_le e). pose proof (pow2_ge_0 r). unfold e in *. lra. }
  assert (1 / r < 1) by (apply Rcomplements.Rlt_div_l; lra). assert (P : 0 < r ^ 8) by (apply pow_lt; lra).
  rewrite pow_inv, Rabs_left, Rabs_pos_eq by (lra || apply Rlt_le, Rinv_0_lt_compat, P).
  apply (Rcomplements.Rle_div_r _ 256 _ P). revert T E P. generalize (r ^ 8) (exp (r ^ 2)). intros u v T E P.
  assert (u / 256 <= sqrt PI * v) by nra. nra.
Qed.

(** * Taylor's formula, for a body in the variable z *)

Definition z := 1%positive.
Definition derived body k := Nat.iter k (derivative z) body.
(* Whether the first derivatives are smooth within 1 of the centre: only about 1 may the variable be under a root. *)
Definition is_smooth centre count body := forallb (fun k =>
  forallb (fun v => same v (variable z) && same centre (number 1)) (kinks z (derived body k))) (seq 0 count).

Section Taylor.
Context {p : point} {centre body : term} {c : R} {order : nat} (Centre : has p centre c).
Hypothesis Smooth : is_smooth centre (S order) body = true.
Hypothesis Valued : forall r, Rabs (r - c) < 1 -> defined (moved p z r) body.

Lemma derived_smooth r k : Rabs (r - c) < 1 -> (k <= order)%nat -> smooth (moved p z r) z (derived body k).
Proof.
  intros N.
  enough (Kinks : forall k, (k <= order)%nat -> Forall (positive_at (moved p z r)) (kinks z (derived body k))).
  { induction k; intros; split; auto. apply derivative_sound, IHk. lia. }
  clear k. intros k K. apply Forall_forall. intros v I t [_ <-].
  apply (proj1 (forallb_forall _ _) (proj1 (forallb_forall _ _) Smooth k ltac:(apply in_seq; lia))) in I.
  apply andb_prop in I as [->%same_sound ->%same_sound]. destruct Centre as [_ E]. apply Rabs_def2 in N.
  rewrite (proj2 (number_has 1)), Q2R_integer in E. rewrite (proj2 (variable_has z)). cbn. lra.
Qed.
Lemma centre_smooth k : (k <= order)%nat -> smooth (moved p z c) z (derived body k).
Proof. apply derived_smooth, Rabs_def1; lra. Qed.

Theorem taylor_formula {w} : vanishes w -> dominated
  (fun s => along p z body (c + w s)
    - sum (S order) (fun k => along p z (derived body k) c * w s ^ k / INR (Factorial.fact k)))
  (fun s => w s ^ S order).
Proof.
  intros W. pose (h k := along p z (derived body k)). pose (e := / INR (Factorial.fact (S order))).
  destruct (along_continuous _ _ _ _ (proj1 (derivative_sound _ _ _ _ (centre_smooth _ (le_n _)))) 1 Rlt_0_1)
    as (radius & P & Near). change (along p z (derivative z _)) with (h (S order)) in Near.
  exists ((Rabs (h (S order) c) + 1) * Rabs e). pose proof (W _ P). specialize (W _ Rlt_0_1). at_large s.
  assert (Between : forall t, 0 <= t <= 1 -> Rabs (c + t * w s - c) <= Rabs (w s)).
  { clear. intros t T. replace (_ - c) with (t * w s) by ring. rewrite Rabs_mult, (Rabs_pos_eq t) by easy.
    pose proof (Rabs_pos (w s)). nra. }
  destruct (lagrange_remainder h order c (w s)) as (t & T & E).
  { intros k t K T%Between. apply derivative_sound, derived_smooth; [lra | easy]. }
  specialize (Between t ltac:(lra)). set (r := c + t * w s) in *.
  replace (_ - sum _ _) with (h (S order) r * e * w s ^ S order)
    by (unfold e, h in *; cbn [derived Nat.iter nat_rect] in E |- *; lra).
  rewrite !Rabs_mult. do 2 (apply Rmult_le_compat_r; [apply Rabs_pos|]). clear E.
  destruct (Req_dec c r) as [<-|]; [lra|]. pose proof (Rabs_triang_inv (h (S order) r) (h (S order) c)).
  enough (Rabs (h (S order) r - h (S order) c) < 1) by lra. apply Near. split; [easy | cbn; unfold R_dist; lra].
Qed.
End Taylor.
