"""An activation's constants, certified over all real z."""
