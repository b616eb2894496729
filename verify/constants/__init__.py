"""An activation's constants, certified over all real z.

certify  the four constants, each as a supremum
pieces   a function of z as smooth pieces
suprema  the supremum over such pieces
"""
