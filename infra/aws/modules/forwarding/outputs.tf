output "event_pattern" {
  description = "The pattern of the events that are forwarded."
  value       = local.event_pattern
}
