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

# Deletes in the subscription for CI, and reports on the provider's and one more.
module "flotsam" {
  source       = "../.."
  location     = "westeurope"
  package_path = var.package_path
  include      = ["address"]

  subscriptions = {
    "11111111-1111-1111-1111-111111111111" = "delete"
    "22222222-2222-2222-2222-222222222222" = "report"
  }

  slack_webhook_secret = "/subscriptions/22222222-2222-2222-2222-222222222222/resourceGroups/ops/providers/Microsoft.KeyVault/vaults/ops/secrets/slack"
}

output "findings_queue_url" {
  description = "Read this queue to get the notices."
  value       = module.flotsam.findings_queue_url
}
