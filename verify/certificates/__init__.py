"""What all certificates share: the JSON envelope, and the claim's statement inside it."""
