(* The limit of a term at one end of a variable's range, by asymptotic series, as in the prover's limits.py. *)
From GdVerify Require Export Calculus.
From GdVerify Require Import Factors Asymptotics.

Module Series.
Local Notation "'let?' x := u 'in' v" := (match u with Some x => v | None => None end)
  (at level 200, x pattern, v at level 200).

(** * Coefficients. The prover says which signs it used, and its terms may be written otherwise than these. *)

Definition is_nought u := match rational (fst (over_one_denominator u)) with Some q => is_zero q | None => false end.
Lemma is_nought_sound {p u r} : is_nought u = true -> has p u r -> r = 0.
Proof.
  unfold is_nought. destruct rational as [q|] eqn:E; [|easy]. destruct (is_zero_spec q) as [Z|]; [|easy].
  intros _ [[D _] <-]%over_one_denominator_has. cbn [eval]. rewrite (rational_has E (has_value D)), Z. ring.
Qed.

Section Claims.
Variables (p : point) (claims : list (term * signs)).
Hypothesis Claims : forall v s, In (v, s) claims -> defined p v -> sign_in s (eval p v).

(* Whether v has a value, and c is q times that. *)
Definition is_multiple c v q := if is_nought (minus c (scaled q v)) then
  let known := conditions c ++ claims in
  forallb (fun '(u, s) => existsb (fun '(w, t) => within t s && same w u) known) (conditions v) else false.
Definition is_claimed s c := match rational c with
  | Some q => is_positive q && within POSITIVE s
  | None => existsb (fun '(v, t) => within t s &&
      existsb (fun q => if is_positive q then is_multiple c v q else false) [1; lead c / lead v]%Q) claims end.

Lemma is_multiple_sound {c v q r} : is_multiple c v q = true -> has p c r -> exists t, has p v t /\ r = Q2R q * t.
Proof.
  unfold is_multiple. destruct is_nought eqn:Z; [|easy]. rewrite forallb_forall. intros K C.
  assert (V : has p v (eval p v)).
  { split; auto. apply conditions_suffice. intros u s ([w t] & I & [W ->%same_sound]%andb_prop)%K%existsb_exists D.
    apply (within_sound _ _ _ W). apply in_app_or in I as [I|I]; auto. apply (conditions_hold (proj1 C) I). }
  exists (eval p v). pose proof (is_nought_sound Z (minus_has C (scaled_has q V))). split; [easy | lra].
Qed.
Lemma is_claimed_sound {s c r} : is_claimed s c = true -> has p c r -> sign_in s r.
Proof.
  unfold is_claimed. destruct rational eqn:E; intros H C.
  - destruct (is_positive_spec q); [|easy]. apply (within_sound POSITIVE _ _ H). rewrite (rational_has E C).
    repeat split; lra.
  - apply existsb_exists in H as ([v t] & I & [W (q & _ & H)%existsb_exists]%andb_prop).
    destruct (is_positive_spec q) as [Q|]; [|easy]. destruct (is_multiple_sound H C) as (e & [D <-] & ->).
    apply (within_sound _ _ _ W). destruct (Claims _ _ I D) as (A & B & G). clear - Q A B G.
    repeat split; intros; [apply A | apply B | apply G]; nra.
Qed.

(** * Series in s, which tends to +∞. The largest part comes first. A coefficient of None is a bounded function. *)

(* The logarithm taken k times of s, or the exponential of a series: s²·exp(−s) is that of 2 log s − s. *)
Inductive size := Logs (k : nat) | Exps (exponent : list (size * option term)).
Definition series := list (size * option term).

(* The functions that a coefficient, a series and a size may stand for. *)
Definition weighs c (b : R -> R) :=
  match c with Some c => exists r, has p c r /\ b = fun _ => r | None => is_bounded b end.
Definition sums (stands : size -> (R -> R) -> Prop) := fix sums (l : series) (u : R -> R) := match l with
  | [] => eventually (fun s => u s = 0)
  | (m, c) :: rest =>
    exists b g h, weighs c b /\ stands m g /\ sums rest h /\ eventually (fun s => u s = b s * g s + h s) end.
Fixpoint stands m (g : R -> R) := match m with
  | Logs k => eventually (fun s => g s = logs k s)
  | Exps l => exists u, sums stands l u /\ eventually (fun s => g s = exp (u s)) end.
Notation expands := (sums stands).

Definition unit := Exps [].
Definition alone m : series := [(m, Some (number 1))].
Definition constant c : series := if is_nought c then [] else [(unit, Some c)].
Definition stretched q : series -> series := map (fun '(m, c) => (m, option_map (scaled q) c)).
Definition exponent m := match m with Logs k => alone (Logs (S k)) | Exps l => l end.

Lemma expands_ext {l u v} : expands l u -> eventually (fun s => v s = u s) -> expands l v.
Proof.
  destruct l as [|[m c]]; cbn; [intros; now at_large s|]. intros (b & g & h & ? & ? & ? & ?) ?. exists b, g, h.
  repeat split; auto. now at_large s.
Qed.
Lemma expands_nil : expands [] (fun _ => 0). Proof. now apply always. Qed.
Lemma expands_cons {m c l b g h} :
  weighs c b -> stands m g -> expands l h -> expands ((m, c) :: l) (fun s => b s * g s + h s).
Proof. exists b, g, h. auto using always. Qed.
Lemma weighs_value {c r} : has p c r -> weighs (Some c) (fun _ => r). Proof. now exists r. Qed.
Lemma weighs_bounded {c b} : weighs c b -> is_bounded b.
Proof. destruct c; [intros (r & _ & ->); apply constant_bounded | easy]. Qed.
Lemma stands_exp {l u} : expands l u -> stands (Exps l) (fun s => exp (u s)). Proof. exists u. auto using always. Qed.
Lemma stands_unit : stands unit (fun _ => 1).
Proof. exists (fun _ => 0). split; apply always; now rewrite ?exp_0. Qed.
Lemma integer_has k : has p (number (inject_Z k)) (IZR k).
Proof. exact (has_equal (number_has _) (Q2R_integer k)). Qed.

(* The series expands the function that it does by this proof, and what is left is to show that the two agree. *)
Local Tactic Notation "from" uconstr(H) "at" ident(s) := refine (expands_ext H _); at_large s.

Lemma alone_sound {m g} : stands m g -> expands (alone m) g.
Proof. intros G. from (expands_cons (weighs_value (integer_has 1)) G expands_nil) at s. ring. Qed.
Lemma constant_sound {c r} : has p c r -> expands (constant c) (fun _ => r).
Proof.
  intros C. unfold constant. destruct is_nought eqn:Z; [rewrite (is_nought_sound Z C); apply expands_nil|].
  from (expands_cons (weighs_value C) stands_unit expands_nil) at s. ring.
Qed.
Lemma bounded_sound {b} : is_bounded b -> expands [(unit, None)] b.
Proof. intros B. from (expands_cons (c := None) B stands_unit expands_nil) at s. ring. Qed.
Lemma stretched_sound q {l} : forall {u}, expands l u -> expands (stretched q l) (fun s => Q2R q * u s).
Proof.
  induction l as [|[m c] l IH]; intros u; [cbn; intros; at_large s; ring|]. intros (b & g & h & B & G & H & ?).
  assert (W : weighs (option_map (scaled q) c) (fun s => Q2R q * b s)).
  { destruct c; [destruct B as (r & B & ->); exact (weighs_value (scaled_has q B))|].
    exact (product_bounded (constant_bounded _) B). }
  from (expands_cons W G (IH _ H)) at s. ring.
Qed.
Lemma negated_sound {l u} : expands l u -> expands (stretched (-1) l) (fun s => - u s).
Proof. intros U. from (stretched_sound (-1) U) at s. rewrite Q2R_integer. ring. Qed.
Lemma exponent_sound {m g} : stands m g -> exists u, expands (exponent m) u /\ eventually (fun s => g s = exp (u s)).
Proof.
  destruct m; [|easy]. cbn [stands exponent]. exists (logs (S k)). split; [now apply alone_sound, always|].
  pose proof (logs_diverge k 0). at_large s. now apply eq_sym, exp_ln.
Qed.

(** * Sums and leading parts, for any comparison of sizes that tells the truth *)

Definition truthful (compare : size -> size -> option comparison) := forall m n g h, stands m g -> stands n h ->
  match compare m n with
  | Some Eq => eventually (fun s => g s = h s)
  | Some Lt => negligible g h | Some Gt => negligible h g | None => True end.

Section Comparison.
Variable compare : size -> size -> option comparison.
Hypothesis Truthful : truthful compare.

Fixpoint insert m c (l : series) : series := match l with
  | [] => [(m, c)]
  | (n, e) :: rest => match compare m n, c, e with
    | Some Eq, Some c, Some e => let c := plus c e in if is_nought c then rest else (n, Some c) :: rest
    | Some Eq, _, _ => (n, None) :: rest
    | Some Gt, _, _ => (m, c) :: l
    | _, _, _ => (n, e) :: insert m c rest end end.
Definition added (l r : series) := fold_right (fun '(m, c) => insert m c) r l.
Definition not_below m : series -> series :=
  filter (fun part => match compare (fst part) m with Some Lt => false | _ => true end).
Definition is_below m l := match not_below m l with [] => true | _ => false end.
Definition is_large m := match m with Logs _ => true | _ => is_below m (alone unit) end.
(* The coefficient of a part that outgrows every constant and all the other parts. *)
Definition unbounded (l : series) := match l with
  | (m, Some c) :: rest => if is_below m rest then if is_large m then Some c else None else None
  | _ => None end.
(* Whether the series tends to +∞ or to −∞. *)
Definition infinity l := let? c := unbounded l in
  if is_claimed POSITIVE c then Some true else if is_claimed POSITIVE (negated c) then Some false else None.

Lemma insert_sound {m c b g l} : weighs c b -> stands m g ->
  forall {u}, expands l u -> expands (insert m c l) (fun s => b s * g s + u s).
Proof.
  intros B G. induction l as [|[n e] l IH]; intros u U; pose proof (expands_cons B G U) as Front; [easy|].
  destruct U as (b' & g' & h & B' & G' & H & E). pose proof (Truthful _ _ _ _ G G') as T.
  assert (Later : expands ((n, e) :: insert m c l) (fun s => b s * g s + u s)).
  { clear T. from (expands_cons B' G' (IH _ H)) at s. ring. }
  cbn [insert]. destruct compare as [[]|]; try assumption. clear Front Later.
  assert (Blurred : expands ((n, None) :: l) (fun s => b s * g s + u s)).
  { from (expands_cons (c := None) (sum_bounded (weighs_bounded B) (weighs_bounded B')) G' H) at s. ring. }
  destruct c, e; try assumption. destruct B as (r & B & ->), B' as (r' & B' & ->). destruct is_nought eqn:Z.
  - pose proof (is_nought_sound Z (plus_has B B')). from H at s. replace r with (- r'); lra.
  - from (expands_cons (weighs_value (plus_has B B')) G' H) at s. ring.
Qed.
Lemma added_sound {l r u v} : expands l u -> expands r v -> expands (added l r) (fun s => u s + v s).
Proof.
  intros U V. revert u U. induction l as [|[m c] l IH]; intros u; [cbn; intros; from V at s; ring|].
  intros (b & g & h & B & G & H & ?). from (insert_sound B G (IH _ H)) at s. ring.
Qed.
Lemma not_below_sound {m g l} : stands m g -> forall {u}, expands l u ->
  exists w h, vanishes w /\ expands (not_below m l) h /\ eventually (fun s => u s = w s * g s + h s).
Proof.
  intros G. induction l as [|[n c] l IH]; intros u.
  { exists (fun _ => 0), u. repeat split; auto using zero_vanishes. apply always. intros. ring. }
  intros (b & g' & h & B & G' & (w & h' & W & H & ?)%IH & ?). pose proof (Truthful _ _ _ _ G' G) as T.
  cbn [not_below filter fst]. destruct compare as [[]|].
  1, 3, 4: clear T; eexists w, _; split; [|split]; [exact W | exact (expands_cons B G' H) | at_large s; ring].
  destruct T as (v & V & ?). exists (fun s => b s * v s + w s), h'. repeat split; auto; [|at_large s; ring].
  exact (sum_vanishes (product_vanishes (weighs_bounded B) V) W).
Qed.
Lemma is_below_sound {m g l u} : is_below m l = true -> stands m g -> expands l u -> negligible u g.
Proof.
  unfold is_below. intros E G (w & h & W & H & ?)%(not_below_sound G). destruct not_below; [|easy].
  exists w. split; auto. cbn in H. at_large s. ring.
Qed.
Lemma is_large_sound {m g} : is_large m = true -> stands m g -> diverges g.
Proof.
  intros L G M. destruct m as [k|l]; [pose proof (logs_diverge k M); cbn in G; now at_large s|].
  destruct (is_below_sound L G (alone_sound stands_unit)) as (w & W & ?), G as (u & _ & ?).
  assert (P : 0 < Rabs M + 1) by (pose proof (Rabs_pos M); lra). specialize (W _ (Rinv_0_lt_compat _ P)). at_large s.
  pose proof (exp_pos (u s)). pose proof (Rle_abs M). pose proof (Rle_abs (w s)).
  assert (w s * (Rabs M + 1) < 1) by (apply Rcomplements.Rlt_div_r; lra). nra.
Qed.
Lemma unbounded_sound {l c u} : unbounded l = Some c -> expands l u ->
  exists r, has p c r /\ forall upper, 0 < toward upper * r -> diverges (fun s => toward upper * u s).
Proof.
  destruct l as [|[m []] l]; try easy. cbn [unbounded]. destruct (is_below m l) eqn:S, (is_large m) eqn:L; try easy.
  intros [= ->] (b & g & h & (r & C & ->) & G & H & ?). exists r. split; auto. intros upper P M.
  destruct (is_below_sound S G H) as (w & W & ?). set (e := toward upper * r / 2).
  assert (E : 0 < e) by (unfold e; lra).
  specialize (W e E). pose proof (is_large_sound L G (M / e)). pose proof (is_large_sound L G 0). at_large s.
  assert (M < g s * e) by now apply Rcomplements.Rlt_div_l.
  assert (K : e < toward upper * (r + w s)).
  { destruct (Rabs_def2 (w s) e), upper; cbn in e, P |- *; subst e; auto; lra. }
  apply (Rmult_lt_compat_l (g s)) in K; lra.
Qed.
Lemma infinity_sound {l upper u} : infinity l = Some upper -> expands l u -> diverges (fun s => toward upper * u s).
Proof.
  unfold infinity. destruct unbounded as [c|] eqn:E; [|easy]. intros I (r & C & D)%(unbounded_sound E). apply D.
  destruct is_claimed eqn:Up in I; [|destruct is_claimed eqn:Down in I]; inversion I; cbn.
  - pose proof (positive_sign (is_claimed_sound Up C)). lra.
  - pose proof (positive_sign (is_claimed_sound Down (negated_has C))). lra.
Qed.
End Comparison.

(* Sizes compare as their logarithms do. *)
Fixpoint compared fuel m n : option comparison := match fuel, m, n with
  | O, _, _ => None
  | _, Logs j, Logs k => Some (Nat.compare k j)
  | S fuel, _, _ => match added (compared fuel) (exponent m) (stretched (-1) (exponent n)) with
    | [] => Some Eq
    | l => let? upper := infinity (compared fuel) l in Some (if upper then Gt else Lt) end end.

Lemma compared_sound fuel : truthful (compared fuel).
Proof.
  induction fuel as [|fuel IH]; intros m n g h G H; [easy|].
  destruct (exponent_sound G) as (u & U & Eg), (exponent_sound H) as (v & V & Eh).
  pose proof (added_sound _ IH U (negated_sound V)) as D.
  cbn [compared]. revert D. generalize (added (compared fuel) (exponent m) (stretched (-1) (exponent n))). intros l D.
  destruct m as [j|], n as [k|].
  2-4: destruct l; [clear G H; cbn in D; at_large s; f_equal; lra|]; destruct infinity as [upper|] eqn:I; [|easy];
    pose proof (infinity_sound _ IH I D) as L;
    destruct upper; [refine (exp_negligible _ Eh Eg) | refine (exp_negligible _ Eg Eh)];
    intros M; apply (given _ _ (L M)), always; cbn; intros; lra.
  clear Eg Eh. cbn in G, H. destruct (Nat.compare_spec k j) as [->|L|L]; [now at_large s| |];
    destruct (logs_negligible _ _ L) as (w & W & ?); exists w; split; auto; now at_large s.
Qed.
Definition compare := compared 12.
Definition Truthful : truthful compare := compared_sound 12.

(** * Arithmetic on series that keep one part more than the order *)

Section Arithmetic.
Variable order : nat.
Infix "+++" := (added compare) (at level 50, left associativity).
Notation sum_sound := (added_sound _ Truthful).

Fixpoint truncated k (l : series) : series := match l, k with
  | [], _ => []
  | (m, Some c) :: rest, S k => (m, Some c) :: truncated k rest
  | (m, _) :: rest, _ => (m, None) :: not_below compare m rest end.
Definition times_part m c : series -> series :=
  map (fun '(n, e) => (Exps (exponent m +++ exponent n), let? c := c in option_map (times c) e)).
Definition multiplied (l r : series) :=
  truncated (S order) (fold_right (fun '(m, c) => added compare (times_part m c r)) [] l).
Infix "***" := multiplied (at level 40, left associativity).
Definition repeated k l := Nat.iter k (multiplied l) (alone unit).
Definition blurred l := [(unit, None)] *** l.

Lemma truncated_sound {l} : forall k {u}, expands l u -> expands (truncated k l) u.
Proof.
  induction l as [|[m c] l IH]; intros k u; [now destruct k|]. intros (b & g & h & B & G & H & ?).
  assert (Blurred : expands ((m, None) :: not_below compare m l) u).
  { destruct (not_below_sound _ Truthful G H) as (w & h' & W%vanishing_bounded & H' & ?).
    from (expands_cons (c := None) (sum_bounded (weighs_bounded B) W) G H') at s. ring. }
  destruct c, k; try exact Blurred. now from (expands_cons B G (IH k _ H)) at s.
Qed.
Lemma times_part_sound {m c b g l} : weighs c b -> stands m g ->
  forall {u}, expands l u -> expands (times_part m c l) (fun s => b s * g s * u s).
Proof.
  intros B (v & V & ?)%exponent_sound. induction l as [|[n e] l IH]; intros u; [cbn; intros; at_large s; ring|].
  intros (b' & g' & h & B' & (v' & V' & ?)%exponent_sound & Rest & ?).
  assert (W : weighs (let? c := c in option_map (times c) e) (fun s => b s * b' s)).
  { pose proof (product_bounded (weighs_bounded B) (weighs_bounded B')). destruct c, e; try assumption.
    destruct B as (r & B & ->), B' as (r' & B' & ->). exact (weighs_value (times_has B B')). }
  from (expands_cons W (stands_exp (sum_sound V V')) (IH _ Rest)) at s. rewrite exp_plus. ring.
Qed.
Lemma multiplied_sound {l r u v} : expands l u -> expands r v -> expands (l *** r) (fun s => u s * v s).
Proof.
  intros U V. apply truncated_sound. revert u U.
  induction l as [|[m c] l IH]; intros u; [cbn; intros; at_large s; ring|].
  intros (b & g & h & B & G & H & ?). from (sum_sound (times_part_sound B G V) (IH _ H)) at s. ring.
Qed.
Lemma repeated_sound k {l u} : expands l u -> expands (repeated k l) (fun s => u s ^ k).
Proof. intros U. induction k as [|k IH]; [exact (alone_sound stands_unit) | exact (multiplied_sound U IH)]. Qed.
Lemma blurred_sound {l u v} : expands l u -> dominated v u -> expands (blurred l) v.
Proof. intros U (b & B & E)%dominated_factor. exact (expands_ext (multiplied_sound (bounded_sound B) U) E). Qed.

(** * Functions that are smooth at a finite limit *)

(* The limit, and the part that tends to 0. *)
Definition settled (l : series) : option (term * series) :=
  let (c, small) := match l with
    | (m, Some c) :: rest => match compare m unit with Some Eq => (c, rest) | _ => (number 0, l) end
    | _ => (number 0, l) end in
  if is_below compare unit small then Some (c, small) else None.
(* The first parts of Taylor's series, and the next power of the small one. *)
Fixpoint taylor body centre small count := match count with
  | O => ([], alone unit)
  | S k => let (earlier, power) := taylor body centre small k in
    let c := over (substituted z centre (derived body k)) (number (inject_Z (Z.of_nat (Factorial.fact k)))) in
    (earlier +++ constant c *** power, small *** power) end.
Definition about body centre small := if is_smooth centre (S order) body
  then let (parts, power) := taylor body centre small (S order) in Some (truncated (S order) (parts +++ blurred power))
  else None.
Definition smoothly g l := let? (c, small) := settled l in about (call g (variable z)) c small.

Lemma settled_sound {l c small u} : settled l = Some (c, small) -> expands l u ->
  exists r w, has p c r /\ expands small w /\ vanishes w /\ eventually (fun s => u s = r + w s).
Proof.
  unfold settled. set (split := match l with [] => _ | _ => _ end). intros E U.
  assert (S : exists r h, has p (fst split) r /\ expands (snd split) h /\ eventually (fun s => u s = r + h s)).
  { assert (Whole : exists r h, has p (number 0) r /\ expands l h /\ eventually (fun s => u s = r + h s)).
    { exists 0, u. split; [apply (integer_has 0)|]. split; [easy | apply always; intros; ring]. }
    subst split. destruct l as [|[m []] l]; try exact Whole. destruct U as (b & g & h & (r & C & ->) & G & H & ?).
    pose proof (Truthful _ _ _ _ G stands_unit). destruct (compare m unit) as [[]|]; try exact Whole.
    exists r, h. do 2 (split; auto). at_large s. ring. }
  destruct split, is_below eqn:B; inversion E; subst. destruct S as (r & h & C & H & ?).
  destruct (is_below_sound _ Truthful B stands_unit H) as (w & W & ?). exists r, w.
  split; [easy|]. split; [from H at s; ring|]. split; [easy | at_large s; ring].
Qed.
Lemma taylor_sound {body centre c small w} count : has p centre c -> expands small w ->
  (forall k, (k < count)%nat -> defined (moved p z c) (derived body k)) ->
  let (parts, power) := taylor body centre small count in expands power (fun s => w s ^ count) /\
  expands parts (fun s => sum count (fun k => along p z (derived body k) c * w s ^ k / INR (Factorial.fact k))).
Proof.
  intros C W. induction count as [|k IH]; intros D; [exact (conj (alone_sound stands_unit) expands_nil)|].
  cbn [taylor]. destruct taylor, IH as [P T]; [auto|]. split; [exact (multiplied_sound W P)|].
  pose proof (integer_has (Z.of_nat (Factorial.fact k))) as F. rewrite <- INR_IZR_INZ in F.
  pose proof (over_has (substituted_has z C (has_value (D k (le_n _)))) F (INR_fact_neq_0 k)) as K.
  from (sum_sound T (multiplied_sound (constant_sound K) P)) at t. cbn [sum]. unfold along, Rdiv. ring.
Qed.
Lemma about_sound (h : R -> R) {body centre small l c w} : about body centre small = Some l -> has p centre c ->
  expands small w -> vanishes w -> (forall r, Rabs (r - c) < 1 -> has (moved p z r) body (h r)) ->
  expands l (fun s => h (c + w s)).
Proof.
  unfold about. destruct is_smooth eqn:Smooth; [|easy]. intros E C W V H. pose proof (fun r N => proj1 (H r N)) as D.
  pose proof (taylor_sound (S order) C W (fun k K => proj1 (centre_smooth C Smooth D k (le_S_n _ _ K)))) as T.
  destruct taylor, T as [P T]. injection E as <-. apply (truncated_sound (S order)). pose proof (V 1 Rlt_0_1).
  from (sum_sound T (blurred_sound P (taylor_formula C Smooth D V))) at t.
  destruct (H (c + w t)) as [_ <-]; [now replace (c + w t - c) with (w t) by ring | unfold along at 2; ring].
Qed.
Lemma smoothly_sound {g l r u} : smoothly g l = Some r -> (forall t, domain g t) -> expands l u ->
  expands r (fun s => applied g (u s)).
Proof.
  unfold smoothly. destruct settled as [[c small]|] eqn:S; [|easy].
  intros A D (t & w & C & W & V & ?)%(settled_sound S).
  now from (about_sound (applied g) A C W V (fun t _ => call_has g (@variable_has (moved p z t) z) (D t))) at s.
Qed.

(** * Powers and logarithms, about the leading part *)

(* The m, c and small series for which the whole is c·exp(m)·(1 + small). *)
Definition relative (l : series) := match l with
  | (m, Some c) :: rest => if is_below compare m rest && (is_claimed NONZERO c || is_claimed NONZERO (negated c))
    then Some (exponent m, c, [(Exps (stretched (-1) (exponent m)), Some (over (number 1) c))] *** rest) else None
  | _ => None end.
Definition is_repetition k := match k with Zpos j # 1 => (j <=? 16)%positive | _ => false end.
Definition powered l k := if is_repetition k then Some (repeated (Z.to_nat (Qnum k)) l) else
  let? (e, c, small) := relative l in let? r := about (raised (variable z) k) (number 1) small in
  Some ([(Exps (stretched k e), Some (raised c k))] *** r).
Definition logarithm l := let? (e, c, small) := relative l in
  let? r := about (call Log (variable z)) (number 1) small in Some (e +++ constant (call Log c) +++ r).

Lemma relative_sound {l e c small u} : relative l = Some (e, c, small) -> expands l u ->
  exists r v w, has p c r /\ r <> 0 /\ expands e v /\ expands small w /\ vanishes w /\
    eventually (fun s => 0 < 1 + w s /\ u s = r * exp (v s + ln (1 + w s))).
Proof.
  destruct l as [|[m []] l]; try easy. cbn [relative]. destruct andb eqn:E; [|easy]. apply andb_prop in E as [B N].
  intros [= <- -> <-] (b & g & h & (r & C & ->) & G & H & ?).
  assert (Z : r <> 0).
  { intros ->. apply orb_prop in N as [N|N]; [apply (fun N => is_claimed_sound N C) in N as (_ & N & _)
      | apply (fun N => is_claimed_sound N (negated_has C)) in N as (_ & N & _)]; discriminate N; lra. }
  destruct (is_below_sound _ Truthful B G H) as (w & W & ?), (exponent_sound G) as (v & V & ?).
  apply (product_vanishes (constant_bounded (/ r))) in W. exists r, v, (fun s => / r * w s).
  do 3 (split; [easy|]). split; [|split; [easy|]].
  - from (multiplied_sound (expands_cons (weighs_value (over_has (integer_has 1) C Z))
      (stands_exp (negated_sound V)) expands_nil) H) at s.
    rewrite exp_Ropp. field. auto using exp_neq_0.
  - specialize (W 1 Rlt_0_1). at_large s. assert (0 < 1 + / r * w s) by (destruct (Rabs_def2 (/ r * w s) 1); auto; lra).
    rewrite exp_plus, exp_ln by easy. split; [easy | now field].
Qed.
Lemma powered_sound {l k r u} : powered l k = Some r -> expands l u ->
  eventually (fun s => power_domain (u s) (Q2R k)) -> expands r (fun s => power (u s) (Q2R k)).
Proof.
  unfold powered. intros E U D. destruct is_repetition eqn:K.
  { destruct k as [[|k|] []]; try easy. injection E as <-. from (repeated_sound _ U) at s.
    rewrite Q2R_integer. apply power_whole. }
  destruct relative as [[[e c] small]|] eqn:R; [|easy]. destruct about as [r'|] eqn:A; [|easy]. injection E as <-.
  destruct (relative_sound R U) as (r & v & w & C & Z & V & W & Small & E).
  assert (Domain : power_domain r (Q2R k)).
  { split; [easy|]. intros N. apply ever. unfold power_domain in D. at_large t.
    pose proof (exp_pos (v t + ln (1 + w t))). assert (u t < 0) by nra. tauto. }
  apply (about_sound (fun t => power t (Q2R k))) with (2 := integer_has 1) (3 := W) in A; auto.
  - from (multiplied_sound (expands_cons (weighs_value (raised_has k C Domain)) (stands_exp (stretched_sound k V))
      expands_nil) A) at s.
    match goal with H : _ /\ u s = _ |- _ => destruct H as [P ->] end. rewrite <- (exp_ln _ P) at 2.
    rewrite power_of_exp, power_stretched, Rmult_plus_distr_l, exp_plus by easy. ring.
  - intros t N%Rabs_def2. apply (raised_has k (@variable_has (moved p z t) z)). split; cbn; lra.
Qed.
Lemma logarithm_sound {l r u} : logarithm l = Some r -> expands l u -> eventually (fun s => 0 < u s) ->
  expands r (fun s => ln (u s)).
Proof.
  unfold logarithm. destruct relative as [[[e c] small]|] eqn:R; [|easy]. destruct about eqn:A; intros [= <-] U D.
  destruct (relative_sound R U) as (r & v & w & C & _ & V & W & Small & E).
  assert (P : 0 < r).
  { apply ever. at_large t. pose proof (exp_pos (v t + ln (1 + w t))). nra. }
  apply (about_sound ln) with (2 := integer_has 1) (3 := W) in A; auto.
  - from (sum_sound (sum_sound V (constant_sound (call_has Log C P))) A) at t.
    match goal with H : _ /\ u t = _ |- _ => destruct H as [_ ->] end. rewrite ln_mult, ln_exp by auto using exp_pos.
    cbn. ring.
  - intros t N%Rabs_def2. apply (call_has Log (@variable_has (moved p z t) z)). cbn. lra.
Qed.

(** * The other functions *)

Fixpoint exponential (l : series) := match l with
  | (m, Some c) :: rest =>
    if is_large compare m then option_map (multiplied (alone (Exps [(m, Some c)]))) (exponential rest)
    else smoothly Exp l
  | _ => smoothly Exp l end.
Definition signed (upper : bool) c := constant (if upper then c else negated c).
Definition arctangent l := match infinity compare l with
  | Some upper => let? r := powered l (-1) in let? r := smoothly Atan r in
    Some (signed upper (over (opened Pi) (number 2)) +++ stretched (-1) r)
  | None => smoothly Atan l end.
(* Far out, erf differs from ±1 by less than any power of its argument. *)
Definition error_function l := match infinity compare l with
  | Some upper => let? r := powered l (-1) in Some (signed upper (number 1) +++ blurred (repeated 8 r))
  | None => smoothly Erf l end.
(* It is not smooth at ±1, and the half angle's tangent shows how. *)
Definition arcsine l := let? r := powered (alone unit +++ stretched (-1) (l *** l)) (1 # 2) in
  let? r := powered (alone unit +++ r) (-1) in option_map (stretched 2) (arctangent (l *** r)).
Definition called g l := match g with
  | Base => Some l | Exp => exponential l | Log => logarithm l | Atan => arctangent l | Asin => arcsine l
  | Erf => error_function l
  | Sin | Cos => match smoothly g l with Some r => Some r | None => Some [(unit, None)] end end.

Lemma exponential_sound {l} : forall {r u}, exponential l = Some r -> expands l u -> expands r (fun s => exp (u s)).
Proof.
  induction l as [|[m [c|]] l IH]; intros r u; cbn [exponential]; [|destruct is_large|];
    try exact (fun E => smoothly_sound E (fun _ => I)).
  destruct (exponential l); intros [= <-] (b & g & h & B & G & H & ?).
  from (multiplied_sound (alone_sound (stands_exp (expands_cons B G expands_nil))) (IH _ _ eq_refl H)) at t.
  now rewrite Rplus_0_r, exp_plus.
Qed.
Lemma signed_sound upper {c r} : has p c r -> expands (signed upper c) (fun _ => toward upper * r).
Proof.
  intros C. destruct upper; [from (constant_sound C) at s | from (constant_sound (negated_has C)) at s]; cbn; ring.
Qed.
Lemma reciprocal_sound {l r u} : powered l (-1) = Some r -> expands l u -> eventually (fun s => u s <> 0) ->
  expands r (fun s => / u s).
Proof.
  intros E U N. refine (expands_ext (powered_sound E U _) _); at_large s; rewrite Q2R_integer.
  - split; [easy | now exists (-1)%Z].
  - now rewrite power_inverse.
Qed.
Lemma arctangent_sound {l r u} : arctangent l = Some r -> expands l u -> expands r (fun s => atan (u s)).
Proof.
  unfold arctangent. destruct infinity as [upper|] eqn:L; [|exact (fun E => smoothly_sound E (fun _ => I))].
  destruct powered eqn:P; [|easy]. destruct smoothly eqn:A; intros [= <-] U.
  pose proof (infinity_sound _ Truthful L U 0).
  apply (fun P => reciprocal_sound P U) in P; [|at_large t; nra].
  assert (Half : has p (over (opened Pi) (number 2)) (PI / 2)).
  { apply over_has; [now apply opened_has | apply (integer_has 2) | lra]. }
  from (sum_sound (signed_sound upper Half) (negated_sound (smoothly_sound A (fun _ => I) P))) at t.
  destruct upper; cbn [toward applied] in *; [rewrite atan_inv; lra|].
  pose proof (atan_inv (- u t)) as E. rewrite Rinv_opp, !atan_opp in E. lra.
Qed.
Lemma error_function_sound {l r u} : error_function l = Some r -> expands l u -> expands r (fun s => erf (u s)).
Proof.
  unfold error_function. destruct infinity as [upper|] eqn:L; [|exact (fun E => smoothly_sound E (fun _ => I))].
  destruct powered eqn:P; [|easy]. intros E U. pose proof (infinity_sound _ Truthful L U 1).
  apply (fun P => reciprocal_sound P U) in P; [|at_large t; nra].
  assert (D : dominated (fun s => erf (u s) - toward upper) (fun s => (/ u s) ^ 8)).
  { exists 256. at_large t. destruct upper; cbn [toward] in *; [apply erf_is_flat; lra|].
    rewrite <- Rabs_Ropp, <- RPow_abs, <- (Rabs_Ropp (/ _)), <- Rinv_opp, RPow_abs.
    replace (- (_ - _)) with (erf (- u t) - 1) by (rewrite erf_is_odd; ring). apply erf_is_flat. lra. }
  injection E as <-.
  from (sum_sound (signed_sound upper (integer_has 1)) (blurred_sound (repeated_sound 8 P) D)) at t. ring.
Qed.
Lemma arcsine_sound {l r u} : arcsine l = Some r -> expands l u -> eventually (fun s => -1 <= u s <= 1) ->
  expands r (fun s => asin (u s)).
Proof.
  unfold arcsine. destruct powered as [root|] eqn:P; [|easy]. destruct (powered _ (-1)) eqn:Q; [|easy].
  destruct arctangent eqn:A; intros [= <-] U D. pose proof (alone_sound stands_unit) as One.
  assert (Root : expands root (fun s => sqrt (1 - u s * u s))).
  { refine (expands_ext (powered_sound P (sum_sound One (negated_sound (multiplied_sound U U))) _) _); at_large t;
      replace (Q2R (1 # 2)) with (/ 2) by (unfold Q2R; cbn; lra); [split; nra | apply eq_sym, power_half; nra]. }
  apply (fun Q => reciprocal_sound Q (sum_sound One Root)) in Q;
    [|apply always; intros t; pose proof (sqrt_pos (1 - u t * u t)); lra].
  from (stretched_sound 2 (arctangent_sound A (multiplied_sound U Q))) at t.
  rewrite asin_by_half_angle by easy. now rewrite Q2R_integer.
Qed.
Lemma called_sound {g l r u} : called g l = Some r -> expands l u -> eventually (fun s => domain g (u s)) ->
  expands r (fun s => applied g (u s)).
Proof.
  intros E U D. destruct g; cbn [called] in E.
  4, 5: destruct smoothly eqn:A; injection E as <-; [exact (smoothly_sound A (fun _ => I) U)|];
    apply bounded_sound; exists 1; apply always; intros; apply Rabs_le; cbn; auto using SIN_bound, COS_bound.
  - now injection E as <-.
  - exact (exponential_sound E U).
  - exact (logarithm_sound E U D).
  - exact (arctangent_sound E U).
  - exact (arcsine_sound E U D).
  - exact (error_function_sound E U).
Qed.

(** * Terms, in which one variable has a series *)

Variables (name : positive) (place : series).
Fixpoint expansion u : option series := match u with
  | Num q => Some (constant (number q))
  | Add u v => let? l := expansion u in option_map (added compare l) (expansion v)
  | Mul u v => let? l := expansion u in option_map (multiplied l) (expansion v)
  | Pow atom k => if mentions name atom then match atom with
      | Call Exp v => let? l := expansion v in exponential (stretched k l)
      | _ => let? l := expansion atom in powered l k end
    else Some (constant (power_term atom k))
  | Var other => if Pos.eqb other name then Some place else None
  | Call g v => let? l := expansion v in called g l
  | Pi => None end.

Lemma expansion_sound (at_s : R -> R) : expands place at_s -> forall u l, expansion u = Some l ->
  eventually (fun s => defined (moved p name (at_s s)) u) -> expands l (fun s => eval (moved p name (at_s s)) u).
Proof.
  intros Place. fix IH 1. intros [q|other| |u v|u v|atom k|g v] l E D; cbn [expansion] in E.
  - injection E as <-. exact (constant_sound (number_has q)).
  - cbn. unfold moved. destruct Pos.eqb; now inversion E; subst.
  - easy.
  - pose proof (IH u) as U. pose proof (IH v) as V. clear IH. destruct (expansion u), (expansion v); try easy.
    injection E as <-. refine (sum_sound (U _ eq_refl _) (V _ eq_refl _)); at_large t; now cbn in *.
  - pose proof (IH u) as U. pose proof (IH v) as V. clear IH. destruct (expansion u), (expansion v); try easy.
    injection E as <-. refine (multiplied_sound (U _ eq_refl _) (V _ eq_refl _)); at_large t; now cbn in *.
  - pose proof (IH atom) as U. destruct (mentions name atom) eqn:M.
    + assert (Power : (let? l := expansion atom in powered l k) = Some l ->
        expands l (fun s => eval (moved p name (at_s s)) (Pow atom k))).
      { clear IH E. destruct (expansion atom); [|easy]. intros E.
        refine (powered_sound E (U _ eq_refl _) _); at_large t; now cbn in *. }
      destruct atom as [| | | | | |[] v]; try exact (Power E). pose proof (IH v) as V. clear IH U Power.
      destruct (expansion v); [|easy].
      refine (expands_ext (exponential_sound E (stretched_sound k (V _ eq_refl _))) _); at_large t;
        [now cbn in * | apply power_of_exp].
    + clear IH U. injection E as <-. pose proof (fun r => unmentioned name r p (Pow atom k) M) as Same.
      assert (C : defined p (Pow atom k)) by (apply ever; at_large t; now apply (Same (at_s t))).
      from (constant_sound (power_term_has (has_value C))) at t. apply Same.
  - pose proof (IH v) as V. clear IH. destruct (expansion v); [|easy].
    refine (called_sound E (V _ eq_refl _) _); at_large t; now cbn in *.
Qed.
End Arithmetic.

(** * Limits *)

Definition place edge (upper : bool) : series := let side := if upper then 1%Q else (-1)%Q in match edge with
  | Some e => added compare (constant e) (stretched (- side) (alone (Exps (stretched (-1) (alone (Logs 1))))))
  | None => stretched side (alone (Logs 0)) end.
(* Whether the limit is the value, or else infinite with its sign. Most limits need only a short series, and the last
   order is above the prover's because sums are grouped otherwise here. *)
Definition tends name u edge upper value (is_infinite : bool) := if find (fun order =>
  match (let? l := expansion order name (place edge upper) u in
    if is_infinite then unbounded compare l else option_map fst (settled l))
  with Some c => is_multiple c value 1 | None => false end) [0; 1; 3; 6]%nat then true else false.

Lemma place_sound edge upper : (forall e, edge = Some e -> defined p e) ->
  expands (place edge upper) (position (option_map (eval p) edge) upper).
Proof.
  intros D. pose proof (fun k => alone_sound (m := Logs k) (always _ (fun _ => eq_refl))) as L. destruct edge as [e|].
  - pose proof (logs_diverge 0 0). from (added_sound _ Truthful (constant_sound (has_value (D e eq_refl)))
      (stretched_sound _ (alone_sound (stands_exp (negated_sound (L 1%nat)))))) at s.
    cbn [logs] in *. rewrite exp_Ropp, exp_ln by easy. destruct upper; unfold Q2R; cbn; lra.
  - from (stretched_sound _ (L 0%nat)) at s. destruct upper; unfold Q2R; cbn; lra.
Qed.
Lemma tends_sound {name u edge upper value is_infinite} strict : tends name u edge upper value is_infinite = true ->
  (forall e, edge = Some e -> defined p e) -> ~ holds p (inequality value (strict && negb is_infinite)) ->
  let near s := moved p name (position (option_map (eval p) edge) upper s) in
  eventually (fun s => defined (near s) u) -> falls_short strict (fun s => eval (near s) u).
Proof.
  unfold tends. destruct find as [order|] eqn:F; [|easy]. apply find_some in F as [_ F]. intros _ Edge Denied D.
  destruct expansion as [l|] eqn:E; [|easy]. apply (expansion_sound _ _ _ _ (place_sound _ _ Edge)) in E; [|exact D].
  clear D. revert E. generalize (fun s => eval (moved p name (position (option_map (eval p) edge) upper s)) u).
  intros h H.
  assert (Sign : forall c r, is_multiple c value 1 = true -> has p c r ->
    if strict && negb is_infinite then r <= 0 else r < 0).
  { intros c r M (t & [V <-] & ->)%(is_multiple_sound M). rewrite Q2R_integer, Rmult_1_l.
    destruct andb; [apply Rnot_lt_le | apply Rnot_le_lt]; intros ?; now apply Denied. }
  destruct is_infinite.
  - destruct unbounded eqn:U; [|easy]. destruct (unbounded_sound _ Truthful U H) as (r & C%(Sign _ _ F) & L).
    rewrite andb_false_r in C. specialize (L false ltac:(cbn; lra) 1). cbn in L.
    destruct strict; [intros eps ? | exists 1; split; [lra|]]; at_large s; lra.
  - destruct settled as [[c small]|] eqn:S; [|easy].
    destruct (settled_sound S H) as (r & w & C%(Sign _ _ F) & _ & W & ?).
    destruct strict; cbn in C; [intros eps P | assert (P : 0 < - r / 2) by lra; exists (- r / 2); split; [easy|]];
      specialize (W _ P); at_large s; pose proof (Rle_abs (w s)); lra.
Qed.
End Claims.
End Series.

(* The prover's limit, with the signs that it takes terms free of the variable to have. *)
Definition by_limit (claims : list (term * signs)) (value : term) (is_infinite : bool) : ending.
Proof.
  refine {| faces outer name u edge upper strict := if Series.tends claims name u edge upper value is_infinite
    then Some ((inequality value (strict && negb is_infinite) :: outer)
      :: flat_map (fun '(v, s) => having outer v s) claims) else None |}.
  abstract (intros outer name u edge upper strict l p E R Outer Edge; destruct Series.tends eqn:T; [|easy];
    injection E as <-; apply Forall_cons_iff in R as [Face R]; rewrite Forall_flat_map, Forall_forall in R;
    refine (Series.tends_sound p claims _ strict T Edge _);
    [intros v s I D; exact (having_sound (R _ I) Outer (has_value D)) | intros H; apply (Face p); auto]).
Defined.
