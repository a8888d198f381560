"""The pipeline from snapshot to artefact. It runs in the worker and never touches a live object."""
