(* The laws of real powers, and what tests on rational exponents say of them. *)
From Coq Require Export Qround.
From GdVerify Require Export Terms.
Local Set Bullet Behavior "Strict Subproofs".   (* Loading Coquelicot turns bullets off. *)

(* Leaves the goal with an unknown in place of its last real number, and the equation between the two. *)
Ltac up_to_equality := match goal with |- ?P _ => eapply (@eq_ind R _ P) end.

(** * Powers *)

Local Lemma If_yes (P : Prop) r s : P -> If P r s = r. Proof. unfold If. now destruct decide. Qed.
Local Lemma If_no (P : Prop) r s : ~ P -> If P r s = s. Proof. unfold If. now destruct decide. Qed.

Lemma power_exp r k : 0 < r -> power r k = exp (k * ln r). Proof. apply If_yes. Qed.
Lemma power_0 r : power r 0 = 1.
Proof. unfold power. rewrite (If_yes (0 = 0)), Rmult_0_l, exp_0 by easy. unfold If. now destruct decide. Qed.
Lemma power_of_0 k : k <> 0 -> power 0 k = 0. Proof. intros. unfold power. rewrite !If_no; lra. Qed.
Lemma power_of_1 k : power 1 k = 1. Proof. rewrite power_exp, ln_1, Rmult_0_r by lra. apply exp_0. Qed.

Lemma cos_whole k : cos (PI * IZR k) = if Z.even k then 1 else -1.
Proof.
  induction k using Z.peano_ind; [rewrite Rmult_0_r; apply cos_0 | |].
  - rewrite succ_IZR, Rmult_plus_distr_l, Rmult_1_r, neg_cos, IHk, Z.even_succ, <- Z.negb_even.
    destruct Z.even; cbn; lra.
  - rewrite <- (Z.succ_pred k), succ_IZR, Rmult_plus_distr_l, Rmult_1_r, neg_cos, Z.even_succ, <- Z.negb_even in IHk.
    destruct Z.even; cbn in IHk; lra.
Qed.
Lemma powerRZ_opp r k : powerRZ (- r) k = (if Z.even k then 1 else -1) * powerRZ r k.
Proof.
  replace (- r) with (-1 * r) by ring. rewrite powerRZ_mult. f_equal. induction k using Z.peano_ind; [easy | |].
  all: rewrite ?Z.even_succ, ?Z.even_pred, <- Z.negb_even; unfold Z.succ, Z.pred; rewrite powerRZ_add, IHk by lra.
  all: destruct Z.even; simpl; field.
Qed.
Lemma power_whole r k : power r (IZR k) = powerRZ r k.
Proof.
  destruct (Z.eq_dec k 0) as [->|N]; [apply power_0|]. pose proof (not_0_IZR _ N).
  destruct (Rtotal_order r 0) as [L|[->|L]].
  - assert (floor (IZR k) = IZR k).
    { unfold floor, Int_part. rewrite <- (tech_up _ (k + 1)) by (rewrite plus_IZR; lra). f_equal. ring. }
    unfold power. rewrite If_no, If_no, If_yes, cos_whole by lra.
    rewrite <- (Ropp_involutive r) at 2. now rewrite powerRZ_opp, powerRZ_Rpower by lra.
  - rewrite power_of_0 by easy. destruct k; [easy | |]; cbn; now rewrite pow_i, ?Rinv_0 by apply Pos2Nat.is_pos.
  - now rewrite power_exp, powerRZ_Rpower.
Qed.
Lemma power_1 r : power r 1 = r. Proof. rewrite power_whole. apply Rmult_1_r. Qed.
Lemma power_inverse r : power r (-1) = / r. Proof. rewrite power_whole. apply (f_equal Rinv), Rmult_1_r. Qed.
Lemma power_2 r : power r 2 = r * r. Proof. rewrite power_whole. simpl. ring. Qed.
Lemma power_half r : 0 <= r -> power r (/ 2) = sqrt r.
Proof. intros [L | <-]; [rewrite power_exp by easy; now apply Rpower_sqrt | rewrite sqrt_0; apply power_of_0; lra]. Qed.

Lemma power_positive r k : 0 < r -> 0 < power r k. Proof. intros. rewrite power_exp by easy. apply exp_pos. Qed.
Lemma power_nonnegative r k : 0 <= r -> 0 <= power r k.
Proof.
  intros [L | <-]; [now left; apply power_positive|].
  destruct (Req_dec k 0) as [->|]; [rewrite power_0 | rewrite power_of_0]; lra.
Qed.
Lemma power_lt r s k : 0 < k -> 0 <= r < s -> power r k < power s k.
Proof.
  intros K [[L | <-] M]; [|rewrite power_of_0 by lra; now apply power_positive].
  rewrite !power_exp by lra. now apply Rlt_Rpower_l.
Qed.

Lemma whole_IZR k : whole (IZR k). Proof. now exists k. Qed.
Lemma whole_plus k l : whole k -> whole l -> whole (k + l).
Proof. intros [i ->] [j ->]. eexists. now rewrite <- plus_IZR. Qed.
Lemma whole_minus k l : whole k -> whole l -> whole (k - l).
Proof. intros [i ->] [j ->]. eexists. now rewrite <- minus_IZR. Qed.
Lemma whole_mult k l : whole k -> whole l -> whole (k * l).
Proof. intros [i ->] [j ->]. eexists. now rewrite <- mult_IZR. Qed.
Lemma domain_positive r k : 0 < r -> power_domain r k. Proof. split; lra. Qed.
Lemma domain_nonnegative r k : 0 <= r -> 0 <= k -> power_domain r k. Proof. split; lra. Qed.
Lemma domain_natural r k : (0 <= k)%Z -> power_domain r (IZR k). Proof. split; auto using IZR_le, whole_IZR. Qed.

Lemma power_plus r k l : power_domain r k -> power_domain r l ->
  power_domain r (k + l) /\ power r (k + l) = power r k * power r l.
Proof.
  intros [K K'] [L L']. split; [split; auto using whole_plus, Rplus_le_le_0_compat|].
  destruct (Rtotal_order r 0) as [N|[->|N]].
  - destruct (K' N) as [i ->], (L' N) as [j ->]. rewrite <- plus_IZR, !power_whole. apply powerRZ_add. lra.
  - destruct (K eq_refl) as [? | <-]; [|rewrite Rplus_0_l, power_0; ring].
    specialize (L eq_refl). rewrite (power_of_0 k), power_of_0; lra.
  - now rewrite !power_exp, Rmult_plus_distr_r, exp_plus.
Qed.
Lemma power_minus r k l : power_domain r k -> power_domain r l -> l <= k ->
  power_domain r (k - l) /\ power r k = power r (k - l) * power r l.
Proof.
  intros [_ K] L O. assert (D : power_domain r (k - l)) by (destruct L; split; auto using whole_minus; lra).
  split; [easy|]. destruct (power_plus _ _ _ D L) as [_ <-]. f_equal. ring.
Qed.
Lemma power_mult r s k : whole k \/ 0 <= r /\ 0 <= s -> power (r * s) k = power r k * power s k.
Proof.
  intros [[i ->] | [R S]]; [rewrite !power_whole; apply powerRZ_mult|].
  destruct (Req_dec k 0) as [->|]; [rewrite !power_0; ring|].
  destruct R as [R | <-]; [|rewrite Rmult_0_l, power_of_0 by easy; ring].
  destruct S as [S | <-]; [|rewrite Rmult_0_r, power_of_0 by easy; ring].
  rewrite !power_exp, ln_mult, Rmult_plus_distr_l, exp_plus; auto using Rmult_lt_0_compat.
Qed.
Lemma domain_mult r s k : whole k \/ 0 <= r /\ 0 <= s -> power_domain (r * s) k -> power_domain r k /\ power_domain s k.
Proof. intros W [Z _]. repeat split; try (intros ->; apply Z; ring); (destruct W; [easy | lra]). Qed.
Lemma power_power r e k : whole k \/ 0 <= r -> power_domain r e -> power (power r e) k = power r (e * k).
Proof.
  intros W [_ E]. destruct (Rtotal_order r 0) as [N|[->|N]].
  - destruct (E N) as [i ->], W as [[j ->]|]; [|lra]. rewrite <- mult_IZR, !power_whole.
    assert (r <> 0) by lra. induction j using Z.peano_ind; [now rewrite Z.mul_0_r | |]; unfold Z.succ, Z.pred.
    all: rewrite Z.mul_add_distr_l, !powerRZ_add, IHj by auto using powerRZ_NOR; f_equal.
    + rewrite Z.mul_1_r. apply powerRZ_1.
    + rewrite <- Z.opp_eq_mul_m1, powerRZ_neg'. apply (f_equal Rinv), Rmult_1_r.
  - destruct (Req_dec e 0) as [->|]; [now rewrite Rmult_0_l, power_0, power_of_1|].
    destruct (Req_dec k 0) as [->|]; [now rewrite Rmult_0_r, !power_0|].
    rewrite !power_of_0; auto using Rmult_integral_contrapositive_currified.
  - rewrite (power_exp (power r e)), !power_exp, ln_exp by auto using power_positive. f_equal. ring.
Qed.
Lemma domain_power r e k : whole k \/ 0 <= r -> power_domain r e -> power_domain (power r e) k ->
  power_domain r (e * k).
Proof.
  intros W [E E'] [K _]. split.
  - intros ->. destruct (E eq_refl) as [? | <-]; [|lra]. apply Rmult_le_pos; [lra|]. apply K, power_of_0. lra.
  - intros. destruct W; [auto using whole_mult | lra].
Qed.

(** * Rationals, kept in lowest terms *)

Definition lowest q := match Qden q with xH => q | _ => Qred q end.
Definition qplus p q := lowest (p + q).
Definition qtimes p q := lowest (p * q).
Definition is_zero q := match Qnum q with Z0 => true | _ => false end.
Definition is_positive q := match Qnum q with Zpos _ => true | _ => false end.
Definition is_negative q := match Qnum q with Zneg _ => true | _ => false end.
Definition is_whole q := (Qnum q mod Zpos (Qden q) =? 0)%Z.
Definition is_even q := if is_whole q then Z.even (Qfloor q) else false.

Lemma Q2R_integer k : Q2R (k # 1) = IZR k. Proof. unfold Q2R. cbn. field. Qed.
Lemma Q2R_lowest q : Q2R (lowest q) = Q2R q. Proof. unfold lowest. destruct Qden; auto using Qeq_eqR, Qred_correct. Qed.
Lemma Q2R_qplus p q : Q2R (qplus p q) = Q2R p + Q2R q. Proof. unfold qplus. now rewrite Q2R_lowest, Q2R_plus. Qed.
Lemma Q2R_qtimes p q : Q2R (qtimes p q) = Q2R p * Q2R q. Proof. unfold qtimes. now rewrite Q2R_lowest, Q2R_mult. Qed.
Lemma Qeq_bool_spec p q : reflect (Q2R p = Q2R q) (Qeq_bool p q).
Proof. apply iff_reflect. rewrite Qeq_bool_iff. split; [apply eqR_Qeq | apply Qeq_eqR]. Qed.
Lemma Q2R_inverse q : Q2R (/ q) = / Q2R q.
Proof. rewrite RMicromega.Q2R_inv_ext. destruct (Qeq_bool_spec q 0) as [->|]; now rewrite ?Q2R_integer, ?Rinv_0. Qed.
Lemma Q2R_power q k : Q2R (q ^ k) = power (Q2R q) (IZR k).
Proof.
  rewrite power_whole. destruct k as [|k|k]; try (apply RMicromega.Q2RpowerRZ; now right).
  change (Q2R (/ q ^ Zpos k) = / powerRZ (Q2R q) (Zpos k)). rewrite Q2R_inverse, RMicromega.Q2RpowerRZ; now try right.
Qed.
Lemma Q2R_floor q : IZR (Qfloor q) <= Q2R q < IZR (Qfloor q) + 1.
Proof. rewrite <- plus_IZR, <- !Q2R_integer. split; [apply Qle_Rle, Qfloor_le | apply Qlt_Rlt, Qlt_floor]. Qed.

Local Lemma Q2R_sign q : match Qnum q with Z0 => Q2R q = 0 | Zpos _ => 0 < Q2R q | Zneg _ => Q2R q < 0 end.
Proof. destruct q as [[] ?]; cbn [Qnum]; rewrite <- (Q2R_integer 0); (apply Qeq_eqR || apply Qlt_Rlt); reflexivity. Qed.
Local Ltac by_sign q := generalize (Q2R_sign q); unfold is_zero, is_positive, is_negative; destruct Qnum; constructor;
  lra.
Lemma is_zero_spec q : reflect (Q2R q = 0) (is_zero q). Proof. by_sign q. Qed.
Lemma is_positive_spec q : reflect (0 < Q2R q) (is_positive q). Proof. by_sign q. Qed.
Lemma is_negative_spec q : reflect (Q2R q < 0) (is_negative q). Proof. by_sign q. Qed.
Lemma is_whole_spec q : reflect (whole (Q2R q)) (is_whole q).
Proof.
  apply iff_reflect. unfold is_whole. rewrite Z.eqb_eq, Z.mod_divide by easy.
  split; intros [k E]; exists k; rewrite <- Q2R_integer in *; [apply eqR_Qeq in E | apply Qeq_eqR]; unfold Qeq in *;
    cbn in *; lia.
Qed.
Lemma whole_floor q : whole (Q2R q) -> Q2R q = IZR (Qfloor q).
Proof.
  intros [k E]. rewrite E. rewrite <- Q2R_integer in E. apply eqR_Qeq in E. rewrite E. now rewrite <- (Qfloor_Z k) at 1.
Qed.
Lemma power_reflected r k : whole (Q2R k) -> power (- r) (Q2R k) = (if is_even k then 1 else -1) * power r (Q2R k).
Proof.
  intros W. unfold is_even. destruct (is_whole_spec k); [|easy]. now rewrite whole_floor, !power_whole, powerRZ_opp.
Qed.

(** * The error function is odd. Erf.v has its other laws, which need much more of Coquelicot. *)

Section Odd.
Import Hierarchy RInt.
Lemma erf_is_odd r : erf (- r) = - erf r.
Proof.
  unfold erf. rewrite Ropp_mult_distr_r. f_equal. set (bell := fun s => exp (- s ^ 2)).
  assert (I : is_RInt bell (- 0) (- - r) (RInt bell 0 r)).
  { rewrite Ropp_0, Ropp_involutive. apply (RInt_correct bell), (ex_RInt_continuous bell). intros s _.
    apply continuity_pt_filterlim. unfold bell. reg. }
  apply is_RInt_comp_opp, is_RInt_opp in I. apply is_RInt_unique. revert I. apply is_RInt_ext.
  intros s _. rewrite opp_opp. unfold bell. f_equal. ring.
Qed.
End Odd.
