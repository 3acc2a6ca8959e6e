"""What buyers and operators do to stored purchases: begin, rule, resume, reconcile, verify."""
