"""The paper's claims. Each module states one part of it in `CLAIMS`, and `bounds.catalog` collects them."""
