"""What the locked server is set up with."""

KEY = "open sesame"
CAUTION = "No better than <b>guessing</b>."
MARKUP = '<img id="injected" src="x"> 阿弥陀'
