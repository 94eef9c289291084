terraform {
  required_version = ">= 1.9"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = ">= 6.0, < 7.0"
    }
  }
}

variable "package_path" {
  description = "The zip that `make package` wrote."
  type        = string
  default     = "../../../../dist/flotsam-aws.zip"
}

# Reports on the provider's account and region. It can delete nothing.
module "flotsam" {
  source       = "../.."
  package_path = var.package_path
}

output "findings_topic_arn" {
  description = "Subscribe to this topic to get the notices."
  value       = module.flotsam.findings_topic_arn
}
