resource "azurerm_log_analytics_workspace" "this" {
  name                = "${var.name}-logs"
  resource_group_name = azurerm_resource_group.this.name
  location            = var.location
  retention_in_days   = var.log_retention_days
  tags                = local.tags
}

resource "azurerm_application_insights" "this" {
  name                = var.name
  resource_group_name = azurerm_resource_group.this.name
  location            = var.location
  workspace_id        = azurerm_log_analytics_workspace.this.id
  application_type    = "other"
  retention_in_days   = var.log_retention_days
  tags                = local.tags
}

# Storage has no metric for one queue or container, so the alarm on dead letters reads its log of writes.
resource "azurerm_monitor_diagnostic_setting" "writes" {
  for_each                   = toset(["blob", "queue"])
  name                       = var.name
  target_resource_id         = "${azurerm_storage_account.this.id}/${each.key}Services/default"
  log_analytics_workspace_id = azurerm_log_analytics_workspace.this.id

  enabled_log {
    category = "StorageWrite"
  }
}

resource "azurerm_monitor_action_group" "this" {
  name                = "${var.name}-alarms"
  short_name          = substr(var.name, 0, 12)
  resource_group_name = azurerm_resource_group.this.name
  tags                = local.tags

  dynamic "email_receiver" {
    for_each = toset(try(var.email.to, []))
    content {
      name          = email_receiver.key
      email_address = email_receiver.key
    }
  }
}

locals {
  alarms = {
    dead-letters = {
      description = "An event or timer could not be handled. It is in the queue work-poison or the container dead-letters."
      window      = "PT1H"
      operator    = "GreaterThan"
      threshold   = 0
      query       = <<-QUERY
        union isfuzzy=true StorageQueueLogs, StorageBlobLogs
        | where OperationName in ("PutMessage", "PutBlob", "PutBlockList")
        | where Uri contains "/work-poison/" or Uri contains "/dead-letters/"
      QUERY
    }
    no-audit = {
      description = "No audit has finished for ${var.audit_alarm_hours} hours."
      window      = "P2D"
      operator    = "LessThan"
      threshold   = 1
      query       = <<-QUERY
        AppTraces
        | where TimeGenerated > ago(${var.audit_alarm_hours}h)
        | where Message contains '"msg":"run summary"' and Message contains '"command":"audit"'
      QUERY
    }
  }
}

resource "azurerm_monitor_scheduled_query_rules_alert_v2" "this" {
  for_each             = local.alarms
  name                 = "${var.name}-${each.key}"
  description          = each.value.description
  resource_group_name  = azurerm_resource_group.this.name
  location             = var.location
  scopes               = [azurerm_log_analytics_workspace.this.id]
  severity             = 2
  evaluation_frequency = "PT1H"
  window_duration      = each.value.window
  tags                 = local.tags

  auto_mitigation_enabled = true
  # The tables appear with their first row.
  skip_query_validation = true

  criteria {
    query                   = each.value.query
    time_aggregation_method = "Count"
    operator                = each.value.operator
    threshold               = each.value.threshold
  }

  action {
    action_groups = concat([azurerm_monitor_action_group.this.id], var.alarm_actions)
  }
}
