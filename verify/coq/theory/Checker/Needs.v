(* What must be true for a formula to have a value. A tree has a meaning even where that is false. *)
From GdVerify Require Export Names.

Definition numeral z := Leaf (Number (inject_Z z)).
Definition nonzero u := Unary Not (Binary Equal u (numeral 0)).
Definition above_zero u := Binary Below (numeral 0) u.
Definition from_zero u := Binary AtMost (numeral 0) u.

Definition function_needs g u := match g with
  | Sqrt => [from_zero u] | Ln | Log2 | Log10 => [above_zero u] | Log1p => [above_zero (Binary Plus (numeral 1) u)]
  | Tan => [nonzero (Unary (Of Cosine) u)]
  | Arcsin | Arccos => [Binary AtMost (numeral (-1)) u; Binary AtMost u (numeral 1)]
  | _ => [] end.

Definition power_needs u k := match k with
  | Leaf (Number q) => match Qred q with
    | Zneg _ # 1 => [nonzero u] | _ # 1 => [] | Zneg _ # _ => [above_zero u] | _ => [from_zero u] end
  | _ => [Binary Or (above_zero u) (Binary Or (Binary And (Binary Equal u (numeral 0)) (from_zero k))
            (Binary And (Binary Below u (numeral 0)) (Binary Equal (Unary (Of Floor) k) k)))] end.

Definition after conditions last := fold_right (Binary And) last conditions.
Definition is_least x v body :=
  match v with Bind Worst y _ u => if same_name x y then same u body else false | _ => false end.

(* The needs of a tree, inner ones first. An `Index` above 0 is a sample: a later step is written with `Next`.
   `known truth c` says that c has that truth value, which one side of an And or an Or may decide alone. *)
Fixpoint needs u : list tree := match u with
  | Leaf (Index (S _ as k)) => [Binary AtMost (numeral (Z.of_nat (S k))) (Unary Count (Leaf Samples))]
  | Name _ | Leaf _ | Unary (Assumed _) _ | Bind (Every | Reached) _ _ _ => []
  | Unary (Of g) u => needs u ++ function_needs g u
  | Unary _ u => needs u
  | Binary Over u v => needs u ++ needs v ++ [nonzero v]
  | Binary Raised u k => needs u ++ needs k ++ power_needs u k
  | Binary _ u v => needs u ++ needs v
  | Cases test yes no => Binary Or (known true test) (known false test) ::
      map (Binary Or (Unary Not test)) (needs yes) ++ map (Binary Or test) (needs no)
  | Bind First x limit body => [Bind Reached x limit body]
  | Bind _ x limit body => map (Bind Every x limit) (needs body)
  | Let x v body => needs v ++ if is_least x v body then [] else map (Let x v) (needs body) end
with known (truth : bool) c : tree :=
  let stated := if truth then c else Unary Not c in
  match c with
  | Unary Not c => known (negb truth) c
  | Binary And u v => Binary (if truth then And else Or) (known truth u) (known truth v)
  | Binary Or u v => Binary (if truth then Or else And) (known truth u) (known truth v)
  | Binary _ u v => after (needs u ++ needs v) stated
  | Let x v body => after (needs v) (Let x v (known truth body))
  | _ => stated end.

(* Under Every, Reached and First a condition that has no value counts as false. *)
Fixpoint within u := match u with
  | Name _ | Leaf _ => u | Unary head u => Unary head (within u) | Binary head u v => Binary head (within u) (within v)
  | Cases u v w => Cases (within u) (within v) (within w) | Let x v body => Let x (within v) (within body)
  | Bind ((Every | Reached | First) as head) x limit body => Bind head x (within limit) (known true (within body))
  | Bind head x limit body => Bind head x (within limit) (within body) end.

(* The condition has a value and is true. *)
Definition explicit condition := known true (within condition).

Lemma after_true {P : Problem} s conditions last :
  true_in s (after conditions last) <-> Forall (true_in s) conditions /\ true_in s last.
Proof.
  induction conditions as [|c rest IH]; [now split|].
  change (true_in s c /\ true_in s (after rest last) <-> Forall (true_in s) (c :: rest) /\ true_in s last).
  rewrite IH, Forall_cons_iff. tauto.
Qed.
