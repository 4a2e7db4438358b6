"""The app: one folder for each page, beside the shell and the controls that they share.

The rules of state:

- One immutable `Setup` holds every choice. The Playground's `Scenario` is another such value (`workspace/setup.py`).
- A change is a named function to the next set-up, so undo is a stack (`workspace/changes.py`, `base/history.py`).
- All else is derived by pure functions, cached on all their arguments. A page describes the object that a fit gets
  (`workspace/inputs.py`).
- Drawing changes nothing. A callback queues an action, and the page carries the queue out first (`tab.py`).
- A control shows a value and reports a new one. An echo of the old one is no action. Use no bare Streamlit widget
  (`controls.py`).
- An action names the revision that it was made on, and its job by id. A tree edit names the tree (`Workspace.change`,
  `assets/tree_exchange.js`).
- A notice has a kind, a subject and remedies. A page or command says which remedies it offers (`base/notices.py`).
- What a tab only looks at is in `Tab.view`, and is not stored.
"""
