# A subscription has at most one system topic. Subscribing by scope shares it, or has Azure create it.
resource "azurerm_eventgrid_event_subscription" "deletions" {
  for_each              = local.modes
  name                  = "${var.name}-${local.suffix}"
  scope                 = "/subscriptions/${each.key}"
  event_delivery_schema = "CloudEventSchemaV1_0"
  included_event_types  = ["Microsoft.Resources.ResourceDeleteSuccess"]

  advanced_filter {
    string_in {
      key = "data.operationName"
      values = [
        "Microsoft.ContainerService/managedClusters/delete",
        "Microsoft.RedHatOpenShift/openShiftClusters/delete",
        "Microsoft.Resources/subscriptions/resourceGroups/delete",
      ]
    }
  }

  storage_queue_endpoint {
    storage_account_id                    = azurerm_storage_account.this.id
    queue_name                            = azurerm_storage_queue.this["work"].name
    queue_message_time_to_live_in_seconds = -1
  }

  storage_blob_dead_letter_destination {
    storage_account_id          = azurerm_storage_account.this.id
    storage_blob_container_name = azurerm_storage_container.this["dead-letters"].name
  }
}
