(* The sign of a real number, and the signs that sums, products and powers can have. *)
From GdVerify Require Import Algebra.

Definition sign r := if Rlt_dec r 0 then Lt else if Rlt_dec 0 r then Gt else Eq.
Definition sign_times c d := match c with Lt => CompOpp d | Eq => Eq | Gt => d end.
Definition rational_sign q := (Qnum q ?= 0)%Z.

Lemma sign_cases r : CompareSpec (r = 0) (r < 0) (0 < r) (sign r).
Proof. unfold sign. repeat destruct Rlt_dec; constructor; lra. Qed.
Lemma sign_is c r : match c with Lt => r < 0 | Eq => r = 0 | Gt => 0 < r end -> sign r = c.
Proof. destruct c, (sign_cases r); auto; lra. Qed.
Lemma sign_mult r s : sign (r * s) = sign_times (sign r) (sign s).
Proof. apply sign_is. destruct (sign_cases r), (sign_cases s); cbn; nra. Qed.
Lemma sign_times_comm c d : sign_times c d = sign_times d c. Proof. now destruct c, d. Qed.
Lemma sign_rational q : sign (Q2R q) = rational_sign q.
Proof.
  unfold Q2R. rewrite sign_mult, sign_times_comm, (sign_is Gt) by now apply Rinv_0_lt_compat, IZR_lt.
  apply sign_is. unfold rational_sign. destruct (Qnum q); cbn; auto; now apply IZR_lt.
Qed.
Lemma sign_exp r s : sign (exp r - exp s) = sign (r - s).
Proof.
  apply sign_is.
  destruct (sign_cases (r - s)); [replace r with s | pose proof (exp_increasing r s) | pose proof (exp_increasing s r)];
    lra.
Qed.

(** * Powers *)

Definition is_odd k := is_whole k && negb (is_even k).
Definition sign_raised c k := if is_zero k then Gt else match c with Lt => if is_odd k then Lt else Gt | _ => c end.

Lemma whole_is_whole k : whole (Q2R k) -> is_whole k = true. Proof. now destruct (is_whole_spec k). Qed.
Lemma power_opp r k : is_whole k = true -> power r (Q2R k) = (if is_odd k then -1 else 1) * power (- r) (Q2R k).
Proof.
  intros W. unfold is_odd. rewrite W, power_reflected by now destruct (is_whole_spec k). destruct is_even; cbn; ring.
Qed.
Lemma sign_power r k : power_domain r (Q2R k) -> sign (power r (Q2R k)) = sign_raised (sign r) k.
Proof.
  intros [_ W]. apply sign_is. unfold sign_raised. destruct (is_zero_spec k) as [->|K]; [rewrite power_0; lra|].
  destruct (sign_cases r) as [->|N|P]; [now apply power_of_0 | | rewrite power_exp; auto using exp_pos].
  rewrite power_opp, power_exp by (auto using whole_is_whole; lra).
  pose proof (exp_pos (Q2R k * ln (- r))). destruct is_odd; lra.
Qed.
Lemma power_of_product s r k e : 0 <= s -> 0 <= r -> k <> 0 -> e <> 0 ->
  power (s * power r k) e = power s e * power r (k * e).
Proof.
  intros [S|<-] [P|<-] K E; rewrite ?Rmult_0_l, ?power_of_0, ?Rmult_0_r, ?power_of_0 by auto; try ring.
  rewrite !(power_exp r), !power_exp, ln_mult, ln_exp, <- exp_plus by auto using Rmult_lt_0_compat, exp_pos.
  f_equal. ring.
Qed.
Lemma power_monotone r k s : 0 <= r -> 0 < s -> k <> 0 -> power_domain r k ->
  sign (power r k - s) = sign (k * (r - power s (/ k))).
Proof.
  intros [P|<-] S K [D _]; rewrite (power_exp s) by easy.
  - rewrite power_exp, sign_mult by easy. rewrite <- (exp_ln s S), <- (exp_ln r P), !sign_exp, !ln_exp, <- sign_mult.
    f_equal. now field.
  - rewrite power_of_0, !(sign_is Lt); auto; [|lra]. pose proof (exp_pos (/ k * ln s)). specialize (D eq_refl). nra.
Qed.

(** * Sets of signs *)

Definition allows s c := match c with Lt => may_be_negative s | Eq => may_be_zero s | Gt => may_be_positive s end.
Definition such_that (test : comparison -> bool) := Signs (test Lt) (test Eq) (test Gt).
Definition only c := match c with Lt => NEGATIVE | Eq => NOUGHT | Gt => POSITIVE end.
Definition meet s t := such_that (fun c => allows s c && allows t c).
Definition union s (image : comparison -> signs) :=
  such_that (fun d => existsb (fun c => allows s c && allows (image c) d) [Lt; Eq; Gt]).
Definition signs_times s t := union s (fun c => union t (fun d => only (sign_times c d))).
Definition signs_plus s t := union s (fun c => union t (fun d =>
  match c, d with Eq, _ => only d | _, Eq | Lt, Lt | Gt, Gt => only c | _, _ => ANY_SIGN end)).
Definition signs_raised s k := union s (fun c => only (sign_raised c k)).
Definition signs_said relation :=
  match relation with Positive => POSITIVE | Nonnegative => NONNEGATIVE | Whole => ANY_SIGN end.

Lemma sign_in_allows s r : sign_in s r <-> allows s (sign r) = true.
Proof. unfold sign_in. destruct (sign_cases r); cbn; (split; [tauto | repeat split; auto; lra]). Qed.
Lemma in_any r : sign_in ANY_SIGN r. Proof. easy. Qed.
Lemma in_only c r : sign r = c -> sign_in (only c) r. Proof. intros <-. apply sign_in_allows. now destruct sign. Qed.
Lemma in_meet s t r : sign_in s r -> sign_in t r -> sign_in (meet s t) r.
Proof. rewrite !sign_in_allows. destruct sign; cbn; now intros -> ->. Qed.
Lemma in_union s image r r' : sign_in s r -> sign_in (image (sign r)) r' -> sign_in (union s image) r'.
Proof.
  rewrite !sign_in_allows. intros S I.
  enough (existsb (fun c => allows s c && allows (image c) (sign r')) [Lt; Eq; Gt] = true) by now destruct (sign r').
  apply existsb_exists. exists (sign r). rewrite S, I. destruct (sign r); cbn; auto.
Qed.
Lemma in_times s t r r' : sign_in s r -> sign_in t r' -> sign_in (signs_times s t) (r * r').
Proof. intros S T. apply (in_union _ _ _ _ S), (in_union _ _ _ _ T), in_only, sign_mult. Qed.
Lemma in_plus s t r r' : sign_in s r -> sign_in t r' -> sign_in (signs_plus s t) (r + r').
Proof.
  intros S T. apply (in_union _ _ _ _ S), (in_union _ _ _ _ T).
  destruct (sign_cases r), (sign_cases r'); apply in_any || (apply in_only, sign_is; lra).
Qed.
Lemma in_raised s r k : sign_in s r -> power_domain r (Q2R k) -> sign_in (signs_raised s k) (power r (Q2R k)).
Proof. intros S D. now apply (in_union _ _ _ _ S), in_only, sign_power. Qed.
Lemma in_allowed r k : power_domain r (Q2R k) -> sign_in (allowed_signs k) r.
Proof.
  intros [Z W]. repeat split; cbn; [auto using whole_is_whole|]. intros E%Z.
  destruct (is_negative_spec k); auto; lra.
Qed.
Lemma in_said relation r : meets relation r -> sign_in (signs_said relation) r.
Proof. destruct relation; cbn; repeat split; auto; lra. Qed.
Lemma said_meets relation r : relation <> Whole -> sign_in (signs_said relation) r -> meets relation r.
Proof. rewrite sign_in_allows. destruct relation, (sign_cases r); cbn; easy || lra. Qed.
Lemma within_spec s t r : within s t = true -> sign_in s r ->
  (may_be_negative t = false -> 0 <= r) /\ (may_be_zero t = false -> r <> 0) /\ (may_be_positive t = false -> r <= 0).
Proof.
  intros W S%(within_sound _ _ _ W)%sign_in_allows.
  destruct (sign_cases r); cbn in S; rewrite S; repeat split; easy || lra.
Qed.
