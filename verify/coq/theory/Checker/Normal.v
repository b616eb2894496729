(* When one formula follows from others by its form alone. *)
From GdVerify Require Export Needs.

(* INTERFACE. The names and lemmas stay; the bodies are stand-ins. *)
Definition follows (given then_ : list tree) : bool := false.
Lemma follows_sound given then_ : follows given then_ = true -> valid given then_. Admitted.
