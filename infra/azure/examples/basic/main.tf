terraform {
  required_version = ">= 1.9"
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = ">= 4.60, < 5.0"
    }
  }
}

provider "azurerm" {
  features {}
}

variable "package_path" {
  description = "The zip that `make package` wrote."
  type        = string
  default     = "../../../../dist/flotsam-azure.zip"
}

# Reports on the provider's subscription. It can delete nothing.
module "flotsam" {
  source       = "../.."
  location     = "westeurope"
  package_path = var.package_path
}

output "findings_queue_url" {
  description = "Read this queue to get the notices."
  value       = module.flotsam.findings_queue_url
}
