(* When one formula follows from others by its form alone. *)
From GdVerify Require Export Trees.

(* INTERFACE. The names and lemmas stay; the bodies are stand-ins. *)
Definition needs (u : tree) : list tree := [].         (* all that must be true for u to have a value *)
Definition explicit (condition : tree) := condition.   (* with each relation in it, under binders too, after its needs *)
Definition follows (given then_ : list tree) : bool := false.
Lemma follows_sound given then_ : follows given then_ = true -> valid given then_. Admitted.
