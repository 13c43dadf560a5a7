# troupe run -c examples/hand_offs.yaml director "What is 1250 * 12?"
defaults:
  model: ${TROUPE_MODEL:-local/rules}

agents:
  - name: director
    system_prompt: Pass each question to the right department, and report its answer.
    can_call: [finance, logistics]

  - name: finance
    description: Money and arithmetic.
    system_prompt: Have the accountant do any sums.
    can_call: [accountant]

  - name: accountant
    description: Does arithmetic.
    tools: [calculator]

  - name: logistics
    description: Converts units, and knows the time.
    tools: [convert_units, get_time]

policies:
  # Proved when the file loads.
  - { from: logistics, never_reaches: accountant }
