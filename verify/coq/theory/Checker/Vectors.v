(* Facts about the sums, steps, vectors and slopes of Definitions.v. *)
From Coq Require Import List Lia Lra Classical FunctionalExtensionality.
From GdVerify Require Export Definitions.

(** * Sums and means *)

Lemma sum_le k g h : every k (fun i => g i <= h i) -> sum k g <= sum k h.
Proof. unfold every. induction k; simpl; intros H; [apply Rle_refl | apply Rplus_le_compat; auto]. Qed.
Lemma sum_eq k g h : every k (fun i => g i = h i) -> sum k g = sum k h.
Proof. unfold every. induction k; simpl; intros H; f_equal; auto. Qed.
Lemma sum_const k c : sum k (fun _ => c) = INR k * c.
Proof. induction k; [|rewrite S_INR]; simpl; rewrite ?IHk; ring. Qed.
Lemma sum_scale k c g : sum k (fun i => c * g i) = c * sum k g.
Proof. induction k; simpl; rewrite ?IHk; ring. Qed.
Lemma sum_plus k g h : sum k (fun i => g i + h i) = sum k g + sum k h.
Proof. induction k; simpl; rewrite ?IHk; ring. Qed.
Lemma sum_swap k l (g : nat -> nat -> R) : sum k (fun i => sum l (g i)) = sum l (fun j => sum k (fun i => g i j)).
Proof. induction k; simpl; [rewrite sum_const; ring | now rewrite sum_plus, IHk]. Qed.
Lemma sum_nonneg k g : every k (fun i => 0 <= g i) -> 0 <= sum k g.
Proof. intros H%sum_le. now rewrite sum_const, Rmult_0_r in H. Qed.
Lemma sum_term k g i : every k (fun i => 0 <= g i) -> (i < k)%nat -> g i <= sum k g.
Proof.
  unfold every. induction k; simpl; intros H I; inversion I; subst.
  - enough (0 <= sum k g) by lra. apply sum_nonneg. red; auto.
  - rewrite <- (Rplus_0_r (g i)). apply Rplus_le_compat; auto.
Qed.

Lemma inv_nonneg r : 0 <= r -> 0 <= / r.
Proof. intros [H| <-]; [left; now apply Rinv_0_lt_compat | rewrite Rinv_0; apply Rle_refl]. Qed.
Lemma mean_le k g h : every k (fun i => g i <= h i) -> mean k g <= mean k h.
Proof. intros. apply Rmult_le_compat_r; [apply inv_nonneg, pos_INR | now apply sum_le]. Qed.
Lemma mean_eq k g h : every k (fun i => g i = h i) -> mean k g = mean k h.
Proof. intros. unfold mean. f_equal. now apply sum_eq. Qed.
Lemma mean_lt k g h : (0 < k)%nat -> every k (fun i => g i < h i) -> mean k g < mean k h.
Proof.
  intros K H. apply Rmult_lt_compat_r; [now apply Rinv_0_lt_compat, lt_0_INR|]. destruct k; [inversion K|].
  apply Rplus_le_lt_compat; auto. apply sum_le. left; auto.
Qed.
Lemma sum_mean k g : sum k g = INR k * mean k g.
Proof. unfold mean. destruct k; [simpl; ring | field; now apply not_0_INR]. Qed.
Lemma mean_const k c : (0 < k)%nat -> mean k (fun _ => c) = c.
Proof. intros H%lt_0_INR%Rgt_not_eq. unfold mean. rewrite sum_const. now field. Qed.
Lemma mean_scale k c g : mean k (fun i => c * g i) = c * mean k g.
Proof. unfold mean. rewrite sum_scale. apply Rmult_assoc. Qed.
Lemma mean_plus k g h : mean k (fun i => g i + h i) = mean k g + mean k h.
Proof. unfold mean. rewrite sum_plus. apply Rmult_plus_distr_r. Qed.

Lemma worst_le k g : (worst k g <= pred k)%nat.
Proof. induction k; simpl; [|destruct Rle_dec]; lia. Qed.
Lemma worst_lt k g : (0 < k)%nat -> (worst k g < k)%nat.
Proof. pose proof (worst_le k g). lia. Qed.
Lemma least_le k g i : (i < k)%nat -> g (worst k g) <= g i.
Proof.
  induction k; intros I; inversion I as [|? J]; subst; simpl; destruct Rle_dec; auto using Rle_refl.
  specialize (IHk J). lra.
Qed.
Lemma worst_eq k g h : every k (fun i => g i = h i) -> worst k g = worst k h.
Proof.
  unfold every. induction k; intros H; simpl; trivial. rewrite IHk, !H; auto. pose proof (worst_le k h). lia.
Qed.

(** * Steps *)

Lemma every_0 Q : every 0 Q.
Proof. intros i I. inversion I. Qed.
Lemma every_S Q t : every (S t) Q <-> every t Q /\ Q t.
Proof. unfold every. split; [auto | intros [] i I; inversion I; subst; auto]. Qed.
Lemma every_iff k (Q Q' : nat -> Prop) : every k (fun i => Q i <-> Q' i) -> every k Q <-> every k Q'.
Proof. intros H. split; intros A i I; apply (H i I), A, I. Qed.
Lemma reached_iff t (Q Q' : nat -> Prop) : (forall s, (s <= t)%nat -> Q s <-> Q' s) -> reached t Q <-> reached t Q'.
Proof. intros H. split; intros (s & I & A); exists s; (split; [|apply (H s I)]); assumption. Qed.
Lemma reached_now (Q : nat -> Prop) t : Q t -> reached t Q.
Proof. exists t; auto. Qed.
Lemma reached_0 Q : reached 0 Q <-> Q O.
Proof. split; [intros (s & I & H); now inversion I; subst | apply reached_now]. Qed.
Lemma reached_S Q t : reached (S t) Q <-> reached t Q \/ Q (S t).
Proof.
  split; [intros (s & I & H); inversion I; subst; auto; left | intros [(s & I & H)|H%reached_now]; trivial];
    exists s; auto.
Qed.
Lemma unreached Q t : ~ reached t Q <-> every (S t) (fun s => ~ Q s).
Proof. split; [intros H s I A; apply H; exists s | intros H (s & I & A); apply (H s)]; auto with arith. Qed.
Lemma first_stays t Q : reached t Q -> first (S t) Q = first t Q.
Proof. simpl. now destruct decide. Qed.
Lemma first_now t Q : every t (fun s => ~ Q s) -> first t Q = t.
Proof. destruct t; simpl; trivial. intros H%unreached. now destruct decide. Qed.
Lemma first_eq t (Q Q' : nat -> Prop) : (forall s, (s <= t)%nat -> Q s <-> Q' s) -> first t Q = first t Q'.
Proof.
  induction t; intros H; simpl; trivial. rewrite IHt by auto.
  assert (reached t Q <-> reached t Q') by (apply reached_iff; auto). do 2 destruct decide; tauto.
Qed.
Lemma since_ind (Q G : nat -> Prop) : (forall t, Q t -> every t (fun s => ~ Q s) -> G t) ->
  (forall t, reached t Q -> G t -> G (S t)) -> forall t, reached t Q -> G t.
Proof.
  intros base step. induction t; intros H; [apply base; [now apply reached_0 | apply every_0]|].
  destruct (classic (reached t Q)) as [|N]; auto. apply reached_S in H. apply base; [tauto | now apply unreached].
Qed.

(** * Vectors *)

Ltac entries :=
  repeat (apply functional_extensionality; intro); unfold add, scale, origin, point_add, point_scale, point_zero.

Lemma discriminant A B C : 0 <= A -> (forall s, 0 <= s * s * A + 2 * s * B + C) -> Rabs B <= sqrt A * sqrt C.
Proof.
  intros HA H. rewrite <- sqrt_mult_alt, <- sqrt_Rsqr_abs by trivial. apply sqrt_le_1_alt. unfold Rsqr.
  destruct HA as [HA| <-].
  - specialize (H (- B / A)). apply (Rmult_le_pos A) in H; [|now left].
    replace (A * (_ + C)) with (A * C - B * B) in H by (field; now apply Rgt_not_eq). lra.
  - destruct (Req_dec B 0) as [->|]; [lra|]. specialize (H (- (C + 1) / (2 * B))).
    replace (_ + C) with (-1) in H by now field. lra.
Qed.

Section Vectors.
Context {S : Sizes}.

Lemma n_one : 1 <= INR n. Proof. apply (le_INR 1), n_positive. Qed.
Lemma m_one : 1 <= INR m. Proof. apply (le_INR 1), m_positive. Qed.

Lemma dot_comm p q : dot p q = dot q p.
Proof. apply sum_eq; intros ? _; apply Rmult_comm. Qed.
Lemma dot_add_l p q r : dot (point_add p q) r = dot p r + dot q r.
Proof. unfold dot. rewrite <- sum_plus. apply sum_eq; intros ? _; apply Rmult_plus_distr_r. Qed.
Lemma dot_scale_l c p r : dot (point_scale c p) r = c * dot p r.
Proof. unfold dot. rewrite <- sum_scale. apply sum_eq; intros ? _; apply Rmult_assoc. Qed.
Lemma dot_zero_l r : dot point_zero r = 0.
Proof. unfold dot, point_zero. rewrite sum_scale. apply Rmult_0_l. Qed.
Lemma dot_add_r p q r : dot r (point_add p q) = dot r p + dot r q.
Proof. rewrite !(dot_comm r). apply dot_add_l. Qed.
Lemma dot_scale_r c p r : dot r (point_scale c p) = c * dot r p.
Proof. rewrite !(dot_comm r). apply dot_scale_l. Qed.
Lemma dot_nonneg p : 0 <= dot p p.
Proof. apply sum_nonneg; intros ? _; apply Rle_0_sqr. Qed.
Lemma dot_self p : dot p p = point_norm p ^ 2.
Proof. symmetry. apply pow2_sqrt, dot_nonneg. Qed.
Lemma dot_cauchy p q : Rabs (dot p q) <= point_norm p * point_norm q.
Proof.
  apply discriminant; [apply dot_nonneg|]. intros s. pose proof (dot_nonneg (point_add (point_scale s p) q)) as H.
  rewrite dot_add_l, !dot_add_r, !dot_scale_l, !dot_scale_r, (dot_comm q p) in H. lra.
Qed.
Lemma point_norm_scale c p : point_norm (point_scale c p) = Rabs c * point_norm p.
Proof.
  unfold point_norm. rewrite dot_scale_l, dot_scale_r, <- Rmult_assoc, sqrt_mult_alt by apply Rle_0_sqr.
  f_equal. apply sqrt_Rsqr_abs.
Qed.
Lemma point_norm_zero : point_norm point_zero = 0.
Proof. unfold point_norm. rewrite dot_zero_l. apply sqrt_0. Qed.

Lemma inner_comm u v : inner u v = inner v u.
Proof. apply sum_eq; intros ? _; apply dot_comm. Qed.
Lemma inner_add_l u v w : inner (add u v) w = inner u w + inner v w.
Proof. unfold inner. rewrite <- sum_plus. apply sum_eq; intros ? _; apply dot_add_l. Qed.
Lemma inner_scale_l c u w : inner (scale c u) w = c * inner u w.
Proof. unfold inner. rewrite <- sum_scale. apply sum_eq; intros ? _; apply dot_scale_l. Qed.
Lemma inner_zero_l w : inner origin w = 0.
Proof. rewrite <- (Rmult_0_r (INR m)), <- sum_const. apply sum_eq; intros ? _; apply dot_zero_l. Qed.
Lemma inner_add_r u v w : inner w (add u v) = inner w u + inner w v.
Proof. rewrite !(inner_comm w). apply inner_add_l. Qed.
Lemma inner_scale_r c u w : inner w (scale c u) = c * inner w u.
Proof. rewrite !(inner_comm w). apply inner_scale_l. Qed.
Lemma inner_nonneg u : 0 <= inner u u.
Proof. apply sum_nonneg; intros ? _; apply dot_nonneg. Qed.
Lemma inner_self u : inner u u = norm u ^ 2.
Proof. symmetry. apply pow2_sqrt, inner_nonneg. Qed.
Lemma inner_cauchy u v : Rabs (inner u v) <= norm u * norm v.
Proof.
  apply discriminant; [apply inner_nonneg|]. intros s. pose proof (inner_nonneg (add (scale s u) v)) as H.
  rewrite inner_add_l, !inner_add_r, !inner_scale_l, !inner_scale_r, (inner_comm v u) in H. lra.
Qed.
Lemma norm_scale c u : norm (scale c u) = Rabs c * norm u.
Proof.
  unfold norm. rewrite inner_scale_l, inner_scale_r, <- Rmult_assoc, sqrt_mult_alt by apply Rle_0_sqr.
  f_equal. apply sqrt_Rsqr_abs.
Qed.
Lemma norm_origin : norm origin = 0.
Proof. unfold norm. rewrite inner_zero_l. apply sqrt_0. Qed.
Lemma norm_zero u : norm u = 0 -> agree u origin.
Proof.
  intros H j J k K. apply Rsqr_0_uniq, Rle_antisym; [|apply Rle_0_sqr].
  apply Rle_trans with (dot (u j) (u j)); [exact (sum_term d (fun k => u j k * u j k) k (fun _ _ => Rle_0_sqr _) K)|].
  replace 0 with (inner u u) by (rewrite inner_self, H; ring).
  exact (sum_term m (fun j => dot (u j) (u j)) j (fun _ _ => dot_nonneg _) J).
Qed.
End Vectors.

Section Gradient.
Context {P : Problem}.

Lemma stepsize_positive : 0 < stepsize.
Proof. apply Rmult_lt_0_compat; [apply lt_0_INR, m_positive | apply eta_positive]. Qed.

Lemma dot_gradient w j p :
  dot (gradient w j) p = mean n (fun i => d_loss (y i * f i w) * y i * dot (grad_f i w j) p).
Proof.
  unfold dot, gradient, mean, Rdiv. symmetry. erewrite sum_eq by (intros ? _; symmetry; apply sum_scale).
  rewrite sum_swap, Rmult_comm, <- sum_scale. apply sum_eq; intros k _.
  rewrite Rmult_assoc, (Rmult_comm (sum _ _)), <- !sum_scale. apply sum_eq; intros i _. ring.
Qed.
Lemma inner_gradient w u : inner (gradient w) u = mean n (fun i => d_loss (y i * f i w) * y i * inner (grad_f i w) u).
Proof.
  unfold inner. erewrite sum_eq by (intros ? _; rewrite dot_gradient; apply Rmult_comm).
  rewrite sum_scale, sum_swap, Rmult_comm. apply (f_equal (fun r => r / _)), sum_eq; intros i _. apply sum_scale.
Qed.
Lemma gradient_local u v : agree u v -> agree (gradient u) (gradient v).
Proof. intros H j J k K. apply mean_eq; intros i _. destruct (f_local i u v H) as [-> E]. now rewrite (E j J k K). Qed.
End Gradient.

(** * Slopes between two points *)

Definition slope_on low high (g g' : R -> R) := (forall z, low <= z <= high -> continuity_pt g z) /\
  exists kinks, forall z, low < z < high -> ~ In z kinks -> derivable_pt_lim g z (g' z).

Section Slopes.
Context {low high : R}.
Notation on := (slope_on low high).

Lemma on_everywhere {g g'} : has_slope g g' -> on g g'.
Proof. intros [C D]. split; auto. Qed.
Lemma on_same {g g'} h h' : on g g' -> (forall z, g z = h z) -> (forall z, g' z = h' z) -> on h h'.
Proof. now intros H ->%functional_extensionality ->%functional_extensionality. Qed.
Lemma on_const c : on (fun _ => c) (fun _ => 0).
Proof. split; [intros; now apply continuity_pt_const | exists nil; intros; apply derivable_pt_lim_const]. Qed.
Lemma on_id : on (fun z => z) (fun _ => 1).
Proof.
  split; [intros; apply derivable_continuous_pt, derivable_pt_id | exists nil; intros; apply derivable_pt_lim_id].
Qed.
Lemma on_add {g g' h h'} : on g g' -> on h h' -> on (fun z => g z + h z) (fun z => g' z + h' z).
Proof.
  intros (A & k & B) (C & l & D). split; [intros; apply (continuity_pt_plus g h); auto|].
  exists (k ++ l); intros. apply (derivable_pt_lim_plus g h); [apply B | apply D]; auto using in_or_app.
Qed.
Lemma on_mul {g g' h h'} : on g g' -> on h h' -> on (fun z => g z * h z) (fun z => g' z * h z + g z * h' z).
Proof.
  intros (A & k & B) (C & l & D). split; [intros; apply (continuity_pt_mult g h); auto|].
  exists (k ++ l); intros. apply (derivable_pt_lim_mult g h); [apply B | apply D]; auto using in_or_app.
Qed.
Lemma on_inv {g g'} : on g g' -> (forall z, low <= z <= high -> g z <> 0) ->
  on (fun z => / g z) (fun z => - g' z * (/ g z * / g z)).
Proof.
  intros (A & k & B) N. split; [intros z ?; apply (continuity_pt_inv g); auto|].
  exists k; intros z I ?. assert (g z <> 0) by (apply N; split; left; apply I).
  replace (fun z => / g z) with (fct_cte 1 / g)%F by (extensionality r; apply Rmult_1_l).
  replace (- g' z * _) with ((0 * g z - g' z * fct_cte 1 z) / (g z)²) by (unfold fct_cte, Rsqr; now field).
  apply derivable_pt_lim_div; auto. apply derivable_pt_lim_const.
Qed.
End Slopes.

Lemma slope_falls {low high g g'} :
  slope_on low high g g' -> low <= high -> (forall z, low <= z <= high -> g' z <= 0) -> g high <= g low.
Proof.
  intros (C & kinks & D). revert low high C D. induction kinks as [|p kinks IH]; intros low high C D L N.
  - destruct L as [L| ->]; [|apply Rle_refl].
    destruct (MVT g id low high (fun z I => exist _ _ (D z I (fun E => E))) (fun z _ => derivable_pt_id z) L C)
      as (z & I & E); [intros; apply derivable_continuous_pt, derivable_pt_id|].
    rewrite derive_pt_id in E. unfold id in E. simpl in E.
    enough (0 <= (high - low) * - g' z) by lra. specialize (N z). apply Rmult_le_pos; lra.
  - assert (K : forall u v, low <= u -> u <= v -> v <= high -> ~ u < p < v -> g v <= g u).
    { intros u v ? ? ? ?. apply IH; trivial; intros; [apply C | apply D | apply N]; try lra. intros [->|]; tauto. }
    destruct (classic (low < p < high)); [apply Rle_trans with (g p)|]; apply K; lra.
Qed.
