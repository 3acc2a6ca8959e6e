"""From stored runs to figures with intervals, diagnoses and assertions."""
