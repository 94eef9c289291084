terraform {
  required_version = ">= 1.9"
}

variable "project" {
  description = "The project to watch, and to run in."
  type        = string
}

variable "package_path" {
  description = "The zip that `make package` wrote."
  type        = string
  default     = "../../../../dist/flotsam-gcp.zip"
}

module "flotsam" {
  source       = "../.."
  project      = var.project
  region       = "europe-west1"
  package_path = var.package_path
}

output "findings_topic" {
  description = "Subscribe to this to hear what is found."
  value       = module.flotsam.findings_topic
}

output "state" {
  description = "The value of --state for `flotsam cases`."
  value       = module.flotsam.state
}
