# troupe run -c examples/pipeline.yaml article "What is 26.2 miles in km?"
defaults:
  model: ${TROUPE_MODEL:-local/rules}

agents:
  - name: researcher
    system_prompt: Gather the facts and figures that the question needs. List them, with no prose.
    tools: [calculator, convert_units]
    output_key: facts

  - name: writer
    system_prompt: |
      Write one lively paragraph that answers the question. Use only these facts:

      {{ vars.facts }}

workflows:
  - name: article
    type: sequential
    steps: [researcher, writer]
