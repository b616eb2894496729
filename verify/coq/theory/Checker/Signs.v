(* The signs that a tree can have, as far as its form shows, and what is known of its parts. *)
From GdVerify Require Import Needs Vectors Polynomials.

Definition sign r := match total_order_T r 0 with inleft (left _) => Lt | inleft (right _) => Eq | inright _ => Gt end.
Lemma sign_spec r : CompareSpec (r = 0) (r < 0) (0 < r) (sign r).
Proof. unfold sign. destruct total_order_T as [[]|]; now constructor. Qed.
Lemma sign_is c r : match c with Lt => r < 0 | Eq => r = 0 | Gt => 0 < r end -> sign r = c.
Proof. destruct c, (sign_spec r); trivial; lra. Qed.

Definition times_sign c c' := match c with Lt => CompOpp c' | Eq => Eq | Gt => c' end.
Definition min_sign c c' := match c, c' with Lt, _ | _, Lt => Lt | Gt, Gt => Gt | _, _ => Eq end.
Definition max_sign c c' := match c, c' with Gt, _ | _, Gt => Gt | Lt, Lt => Lt | _, _ => Eq end.
Definition power_sign k c := Nat.iter k (times_sign c) Gt.
Definition root_sign d c := if (d =? 1)%positive then c else max_sign c Eq.

Lemma sign_opp r : sign (- r) = CompOpp (sign r).
Proof. apply sign_is. destruct (sign_spec r); cbn; lra. Qed.
Lemma sign_times r t : sign (r * t) = times_sign (sign r) (sign t).
Proof. apply sign_is. destruct (sign_spec r), (sign_spec t); cbn; subst; try ring; nra. Qed.
Lemma sign_inv r : sign (/ r) = sign r.
Proof. apply sign_is. destruct (sign_spec r) as [->| |]; auto using Rinv_0, Rinv_lt_0_compat, Rinv_0_lt_compat. Qed.
Lemma sign_min r t : sign (Rmin r t) = min_sign (sign r) (sign t).
Proof. apply sign_is. unfold Rmin. destruct Rle_dec, (sign_spec r), (sign_spec t); cbn; trivial; lra. Qed.
Lemma sign_max r t : sign (Rmax r t) = max_sign (sign r) (sign t).
Proof. apply sign_is. unfold Rmax. destruct Rle_dec, (sign_spec r), (sign_spec t); cbn; trivial; lra. Qed.
Lemma sign_abs r : sign (Rabs r) = power_sign 2 (sign r).
Proof. apply sign_is. unfold Rabs. destruct Rcase_abs, (sign_spec r); cbn; lra. Qed.
Lemma sign_pow r k : sign (r ^ k) = power_sign k (sign r).
Proof. induction k; [apply (sign_is Gt), Rlt_0_1 | cbn; now rewrite sign_times, IHk]. Qed.
Lemma sign_powerRZ r p : sign (powerRZ r p) = power_sign (Z.abs_nat p) (sign r).
Proof. rewrite <- sign_pow. destruct p; trivial. apply sign_inv. Qed.
Lemma sign_root d r : sign (root d r) = root_sign d (sign r).
Proof.
  unfold root, root_sign, If. destruct (d =? 1)%positive; trivial.
  apply sign_is. destruct decide, (sign_spec r); cbn; auto using exp_pos; lra.
Qed.
Lemma sign_rational q : sign (Q2R q) = (Qnum q ?= 0)%Z.
Proof.
  unfold Q2R. rewrite sign_times, sign_inv, (sign_is Gt (IZR (Zpos _))) by now apply IZR_lt.
  rewrite (sign_is (Qnum q ?= 0)%Z); destruct (Qnum q); cbn; trivial; now apply IZR_lt.
Qed.

(** * Sets of signs *)

Record sign_set := Signs { has_negative : bool; has_zero : bool; has_positive : bool }.
Definition has A c := match c with Lt => has_negative A | Eq => has_zero A | Gt => has_positive A end.
Notation among A r := (has A (sign r) = true).
Definition set_of (test : comparison -> bool) := Signs (test Lt) (test Eq) (test Gt).
Definition only c :=
  match c with Lt => Signs true false false | Eq => Signs false true false | Gt => Signs false false true end.
Definition any := Signs true true true.
Definition nonnegative := Signs false true true.
Definition union A B := set_of (fun c => has A c || has B c).
Definition meet A B := set_of (fun c => has A c && has B c).
Definition complement A := set_of (fun c => negb (has A c)).
Definition subset A B := implb (has A Lt) (has B Lt) && implb (has A Eq) (has B Eq) && implb (has A Gt) (has B Gt).
Definition lifted (g : comparison -> sign_set) A :=
  let at_sign c := if has A c then g c else Signs false false false in
  union (at_sign Lt) (union (at_sign Eq) (at_sign Gt)).
Definition image g := lifted (fun c => only (g c)).
Definition pairwise g A B := lifted (fun c => image (g c) B) A.
Definition plus_signs c c' :=
  match c, c' with Eq, c | c, Eq => only c | Lt, Lt => only Lt | Gt, Gt => only Gt | _, _ => any end.
Definition sum_signs A B := lifted (fun c => lifted (plus_signs c) B) A.
Definition total_signs (nonempty : bool) A :=
  Signs (has A Lt) (negb nonempty || has A Eq || has A Lt && has A Gt) (has A Gt).

Lemma has_set_of test c : has (set_of test) c = test c.
Proof. now destruct c. Qed.
Lemma has_only c : has (only c) c = true.
Proof. now destruct c. Qed.
Lemma has_any c : has any c = true.
Proof. now destruct c. Qed.
Lemma has_subset A B c : subset A B = true -> has A c = true -> has B c = true.
Proof. intros [[]%andb_prop]%andb_prop E. destruct c; rewrite E in *; assumption. Qed.
Lemma has_meet A B c : has A c = true -> has B c = true -> has (meet A B) c = true.
Proof. unfold meet. rewrite has_set_of. now intros -> ->. Qed.
Lemma has_complement A c : has (complement A) c = true <-> has A c <> true.
Proof. unfold complement. rewrite has_set_of. now destruct (has A c). Qed.
Lemma has_union A B c : has (union A B) c = true <-> has A c = true \/ has B c = true.
Proof. unfold union. rewrite has_set_of. apply orb_true_iff. Qed.
Lemma has_lifted g A c c' : has A c = true -> has (g c) c' = true -> has (lifted g A) c' = true.
Proof. intros E H. unfold lifted. rewrite !has_union. destruct c; rewrite E; auto. Qed.
Lemma has_image g A c : has A c = true -> has (image g A) (g c) = true.
Proof. intros E. apply (has_lifted _ _ _ _ E), has_only. Qed.
Lemma has_pairwise g A B c c' : has A c = true -> has B c' = true -> has (pairwise g A B) (g c c') = true.
Proof. intros E E'. now apply (has_lifted _ _ _ _ E), has_image. Qed.
Lemma among_nonnegative r : among nonnegative r <-> 0 <= r.
Proof. destruct (sign_spec r); cbn; split; trivial; try discriminate; lra. Qed.
Lemma among_only c r : among (only c) r <-> match c with Lt => r < 0 | Eq => r = 0 | Gt => 0 < r end.
Proof. split; [now destruct c, (sign_spec r) | intros ->%sign_is; apply has_only]. Qed.
Lemma among_plus r t : among (plus_signs (sign r) (sign t)) (r + t).
Proof. destruct (sign_spec r), (sign_spec t); try apply has_any; apply among_only; lra. Qed.
Lemma among_sum A B r t : among A r -> among B t -> among (sum_signs A B) (r + t).
Proof. intros E E'. apply (has_lifted _ _ _ _ E), (has_lifted _ _ _ _ E'), among_plus. Qed.
Lemma among_total A k g nonempty : (nonempty = true -> 0 < k)%nat -> every k (fun i => among A (g i)) ->
  among (total_signs nonempty A) (sum k g).
Proof.
  revert nonempty. induction k; intros nonempty K H; cbn [sum].
  - rewrite (sign_is Eq 0) by trivial. destruct nonempty; [now specialize (K eq_refl) | trivial].
  - apply every_S in H as [H H'].
    eapply has_subset; [|apply (among_sum (total_signs false A) A); [now apply IHk | exact H']].
    now destruct A as [[] [] []], nonempty.
Qed.

(** * A relation is a set of signs of a difference *)

Definition difference u v := if same v zero then u else Binary Less u v.
Fixpoint related c := match c with
  | Binary Below u v => Some (only Gt, difference v u) | Binary AtMost u v => Some (nonnegative, difference v u)
  | Binary Equal u v => Some (only Eq, difference u v)
  | Unary Not c => match related c with Some (A, u) => Some (complement A, u) | None => None end
  | _ => None end.
Definition relation A u :=
  let unless_negative (z p : bool) :=
    if z then if p then from_zero u else Binary Equal u zero else if p then above_zero u else Leaf Bottom in
  if has A Lt then Unary Not (unless_negative (negb (has A Eq)) (negb (has A Gt)))
  else unless_negative (has A Eq) (has A Gt).

(** * The signs of a tree

    `holds` is asked about the sign of each part, by a condition that is wrapped in the binders around that part. *)

Definition is_constant x := match x with Constant _ => true | _ => false end.
Definition is_size limit := match limit with Leaf (Samples | Neurons) => true | _ => false end.
Definition function_signs g A := match g with
  | Abs => image (power_sign 2) A | Sqrt => image (root_sign 2) A | Exponential | Softplus | Sigmoid | Loss => only Gt
  | _ => any end.
Definition refined (holds : tree -> bool) u A :=
  set_of (fun c => if has A c then negb (holds (relation (complement (only c)) u)) else false).

Fixpoint signs (holds : tree -> bool) u : sign_set := refined holds u match u with
  | Name (Constant (Alpha | Gamma | Scale)) | Leaf (HalfTurn | Eta | Stepsize) => only Gt
  | Name (Constant _) | Unary (Norm | PointNorm) _ => nonnegative
  | Leaf (Number q) => only (Qnum q ?= 0)%Z
  | Unary Count k => if is_size k then only Gt else nonnegative
  | Unary (Label | NeuronSign) _ => complement (only Eq)
  | Unary Minus u => image CompOpp (signs holds u)
  | Unary (Repeated k) u => image (power_sign k) (signs holds u)
  | Unary (Of g) u => function_signs g (signs holds u)
  | Binary Plus u v => sum_signs (signs holds u) (signs holds v)
  | Binary Less u v => sum_signs (signs holds u) (image CompOpp (signs holds v))
  | Binary (Times | Over) u v => pairwise times_sign (signs holds u) (signs holds v)
  | Binary Min u v => pairwise min_sign (signs holds u) (signs holds v)
  | Binary Max u v => pairwise max_sign (signs holds u) (signs holds v)
  | Binary Raised u k => match ratio k with
    | Some (p, d) => image (power_sign (Z.abs_nat p)) (image (root_sign d) (signs holds u))
    | None => if subset (signs holds u) (only Gt) then only Gt else any end
  | Cases test yes no =>
    union (signs (fun c => holds (Binary Or (Unary Not test) c)) yes) (signs (fun c => holds (Binary Or test c)) no)
  | Bind (Sum | Mean) x limit body =>
    if is_constant x then any else total_signs (is_size limit) (signs (fun c => holds (Bind Every x limit c)) body)
  | Let x v body => if is_constant x then any else signs (fun c => holds (Let x v c)) body
  | _ => any end.
Definition evident_signs := signs (fun _ => false).

Section Meaning.
Context {P : Problem}.

Definition signed (s : scope) := forall c, has_its_sign c (real_of (s (Constant c))).
Lemma signed_assigned s x v : is_constant x = false -> signed s -> signed (assigned s x v).
Proof. intros E H c. unfold assigned. destruct (same_name_spec (Constant c) x) as [<-|]; [discriminate | apply H]. Qed.
Lemma is_size_positive s limit : is_size limit = true -> (0 < index_of (meaning s limit))%nat.
Proof. destruct limit as [|[]| | | | |]; try discriminate; intros _; [apply n_positive | apply m_positive]. Qed.

Lemma difference_real s u v : real s (difference u v) = real s u - real s v.
Proof. unfold difference. destruct (same v zero) eqn:E; trivial. apply same_eq in E as ->. cbn. ring. Qed.
Lemma related_true s c : forall A u, related c = Some (A, u) -> true_in s c <-> among A (real s u).
Proof.
  unfold true_in. induction c as [| |[]|[]| | |]; try discriminate; cbn [related]; intros A u.
  - destruct (related c) as [[B v]|]; [intros [= <- <-] | discriminate]. now rewrite has_complement, <- (IHc B v).
  - intros [= <- <-]. rewrite among_nonnegative, difference_real. cbn. lra.
  - intros [= <- <-]. rewrite (among_only Gt), difference_real. cbn. lra.
  - intros [= <- <-]. rewrite (among_only Eq), difference_real. cbn. lra.
Qed.
Lemma relation_true s A u : true_in s (relation A u) <-> among A (real s u).
Proof.
  destruct A as [[] [] []]; try (apply related_true; reflexivity); cbn; destruct (sign _); cbn; now split.
Qed.

Lemma function_among g A r : among A r -> among (function_signs g A) (function_of g r).
Proof.
  assert (soft : forall z, 0 < softplus z).
  { intros z. rewrite <- ln_1. apply ln_increasing; pose proof (exp_pos z); lra. }
  intros H. destruct g; try apply has_any; cbn [function_signs function_of]; try apply (among_only Gt); try apply soft.
  - rewrite sign_abs. now apply has_image.
  - rewrite <- root_sqrt, sign_root. now apply has_image.
  - apply exp_pos.
  - apply Rdiv_lt_0_compat; pose proof (exp_pos (- r)); lra.
Qed.

Lemma signs_among u :
  forall holds s, signed s -> (forall c, holds c = true -> true_in s c) -> among (signs holds u) (real s u).
Proof.
  assert (refine : forall holds s u A, (forall c, holds c = true -> true_in s c) ->
    among A (real s u) -> among (refined holds u A) (real s u)).
  { intros holds s v A H E. unfold refined. rewrite has_set_of, E. destruct (holds _) eqn:F; trivial.
    apply H, relation_true, has_complement in F. destruct F. apply has_only. }
  induction u; intros holds s G H; cbn [signs]; apply refine; trivial; clear refine.
  - destruct x; try apply has_any. specialize (G c).
    destruct c; first [now apply among_nonnegative | now apply (among_only Gt)].
  - destruct head; try apply has_any; try apply (among_only Gt);
      [|apply PI_RGT_0 | apply eta_positive | apply stepsize_positive].
    cbn [meaning of_leaf real_of real_value]. rewrite rational_eq, sign_rational. apply has_only.
  - specialize (IHu holds s G H). destruct head; try apply has_any; cbn [meaning of_unary real_of real_value].
    + rewrite sign_opp. now apply has_image.
    + rewrite sign_pow. now apply has_image.
    + now apply function_among.
    + destruct (is_size u) eqn:E;
        [now apply (among_only Gt), lt_0_INR, is_size_positive | apply among_nonnegative, pos_INR].
    + rewrite has_complement, among_only. destruct (y_sign (index_of (meaning s u))); lra.
    + rewrite has_complement, among_only. destruct (a_sign (index_of (meaning s u))); lra.
    + apply among_nonnegative, sqrt_pos.
    + apply among_nonnegative, sqrt_pos.
  - specialize (IHu1 holds s G H). specialize (IHu2 holds s G H).
    destruct head; try apply has_any; cbn [meaning of_binary real_of real_value].
    + now apply among_sum.
    + apply among_sum; trivial. rewrite sign_opp. now apply has_image.
    + rewrite sign_times. now apply has_pairwise.
    + unfold Rdiv. rewrite sign_times, sign_inv. now apply has_pairwise.
    + destruct (ratio u2) as [[p d]|] eqn:E.
      * rewrite (ratio_power _ _ _ _ _ E), sign_powerRZ, sign_root. now do 2 apply has_image.
      * destruct (subset _ _) eqn:F; [|apply has_any]. apply (has_subset _ _ _ F), (among_only Gt) in IHu1.
        apply (among_only Gt). unfold power, If. destruct decide; [apply exp_pos | easy].
    + rewrite sign_min. now apply has_pairwise.
    + rewrite sign_max. now apply has_pairwise.
  - apply has_union. cbn [meaning real_of real_value]. unfold If.
    destruct decide; [left; apply IHu2 | right; apply IHu3]; trivial; now intros c [|]%H.
  - destruct (is_constant x) eqn:E; [destruct head; apply has_any|].
    assert (total :
      among (total_signs (is_size u1) (signs (fun c => holds (Bind Every x u1 c)) u2)) (real s (Bind Sum x u1 u2))).
    { apply among_total; [apply is_size_positive|]. intros i I.
      apply IHu2; [now apply signed_assigned|]. intros c F%H. now apply F. }
    destruct head; try apply has_any; trivial. cbn [meaning of_binder real_of real_value] in *.
    rewrite <- total, sum_mean.
    f_equal. destruct (index_of _); [unfold mean, Rdiv; cbn; now rewrite !Rmult_0_l|].
    now rewrite sign_times, (sign_is Gt (INR _)) by apply lt_0_INR, Nat.lt_0_succ.
  - destruct (is_constant x) eqn:E; [apply has_any|]. apply IHu2; [now apply signed_assigned | now intros c F%H].
Qed.
Lemma evident_among s u : signed s -> among (evident_signs u) (real s u).
Proof. intros G. now apply signs_among. Qed.
End Meaning.
