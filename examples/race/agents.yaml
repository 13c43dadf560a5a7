plugins: [./race.ts]
defaults: { model: local/rules }

agents:
  - name: adder
    system_prompt: You answer with the calculator.
    tools: [calculator]
  - name: converter
    system_prompt: You answer with the calculator, and convert units.
    tools: [calculator, convert_units]

workflows:
  - name: quickest
    type: race
    steps: [adder, converter]

policies:
  - { from: quickest, never_reaches: run_command }
