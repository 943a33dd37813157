user:
  says:
    - My teapot leaks.
    - A refund, please.
    - Thanks, that is all.
