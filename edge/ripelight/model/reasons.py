from ripelight.notices import Code

REASONS = {code.name: code.value for code in Code}
