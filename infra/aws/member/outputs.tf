output "role_arn" {
  description = "The role that Flotsam assumes in this account."
  value       = aws_iam_role.this.arn
}

output "policies" {
  description = "The JSON of the role's policies, for review: `read`, `guard`, and in delete mode `delete`."
  value       = module.access.policies
}
