run: intake
allow: [validate] # It only does sums.
cases:
  - id: adds-up
    files: [invoices/paper.txt]
    expect:
      - size(vars.problems) == 0

  - id: does-not-add-up
    files: [invoices/freight.txt]
    expect:
      - size(vars.problems) == 1
