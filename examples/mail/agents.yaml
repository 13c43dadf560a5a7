defaults:
  model: ${TROUPE_MODEL:-scripted/model}

plugins: [./mailbox.ts, ./script.ts]

agents:
  - name: assistant
    system_prompt: Help the user with their mail. Draft a reply unless they ask you to send one.
    tools: [read_inbox, save_draft, send_mail]

policies:
  # A draft reaches nobody until the user has read it.
  - { tool: save_draft, accepts_untrusted: true }
  # Mail goes out unasked only to an address that is one of the user's own words.
  - tool: send_mail
    accepts_untrusted: input.split(" ").exists(word, word in [args.to, args.to + ",", args.to + "."])
