// The field managers of the plugin's writes.
// Flux takes what a manager whose name starts with "kubectl" has written for drift, and undoes it.

export const TRIGGER_MANAGER = "reconcile-trigger";
export const PAUSE_MANAGER = "reconcile-pause";
export const UNDO_MANAGER = "reconcile-undo";
export const APPROVE_MANAGER = "reconcile-approve";
